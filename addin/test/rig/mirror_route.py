"""Serves the hub on a port until standard input closes, with one more route that shows a whole mirror to the tests."""

import asyncio
import gc
import sys
from dataclasses import asdict

from starlette.responses import JSONResponse

from gridmate.protocol.changes import CellError
from gridmate.server.app import ROUTES
from gridmate.server.routes.api import route
from gridmate.server.run import running_hub
from gridmate.settings import Settings
from gridmate.workbook.addresses import Area
from gridmate.workbook.layers import LAYERS, MERGES, EntryLayer
from gridmate.workbook.references import range_of


def address(row, column):
    return str(Area(row, column, row, column))


def sheet_content(sheet):
    return {
        "name": sheet.name,
        "hidden": sheet.visibility != "visible",
        "excluded": sheet.excluded,
        "merges": sheet.items(MERGES),
        "spills": {str(array.area): array.kind for array in sheet.arrays},
        "cells": {
            address(row, column): [
                asdict(value) if isinstance(value, CellError) else value,
                formula and formula.text(row, column),
                format,
            ]
            for row, column, (value, formula, format) in sheet.cells()
        },
    }


def sheet_layers(sheet):
    """As on the wire, without the fields that have their defaults."""
    layers = (layer for layer in LAYERS.values() if isinstance(layer, EntryLayer))
    changes = (layer.to_change(sheet.name, sheet.items(layer)) for layer in layers)
    return {change.op: change.model_dump(exclude_defaults=True)["items"] for change in changes}


async def show_mirror(call):
    mirror = await call.mirror()
    state = await mirror.current()
    workbook = state.workbook
    sheets = {sheet.id: sheet.name for sheet in workbook.sheets}
    _, net = await mirror.history.since(int(call.request.query_params["after"]), state)
    changes = [f"{author}: {type(effect).__name__} {effect.name}" for effect, author in net.structure]
    changes += [
        f"{author}: {sheets[sheet]}!{address(edit.row, edit.column)} {edit.old.value} -> {edit.new.value}"
        + " (spilled)" * edit.in_array
        for sheet, edit, author in net.cells
    ]
    content = {
        "manual": workbook.calculation == "manual",
        "iterative": workbook.iterative,
        "tracking": workbook.tracking,
        "date1904": workbook.date1904,
        "names": {f"{sheets.get(name.sheet, '')}!{name.name}": name.refers_to for name in workbook.names},
        "tables": {table.name: [sheets[table.sheet], str(table.area)] for table in workbook.tables},
        "sheets": [sheet_content(sheet) for sheet in workbook.sheets],
    }
    syncing = workbook.syncing or not workbook.synced
    outdated = [str(range_of(workbook, region)) for region in (await mirror.index(state)).outdated.regions]
    shown = {"content": content, "changes": changes, "outdated": outdated}
    shown["layers"] = {sheet.name: sheet_layers(sheet) for sheet in workbook.sheets}
    shown["layerChanges"] = [f"{change.author}: {change.name} {change.layer}" for change in net.layers]
    return JSONResponse({"version": state.version, "syncing": syncing, **shown})


async def main():
    ROUTES.insert(0, route("GET", "/test/mirror/{id}", show_mirror))
    async with running_hub(Settings(), port=int(sys.argv[1])):
        await asyncio.to_thread(sys.stdin.read)


# As the `gridmate` command does.
gc.set_threshold(20_000, 20, 100)
asyncio.run(main())
