"""A headless LibreOffice, as a second opinion on saved files and as a yardstick of speed."""

from pathlib import Path

# By default, LibreOffice keeps the values that Excel saved.
_ALWAYS_RECALCULATE = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Calc/Formula/Load">
<prop oor:name="OOXMLRecalcMode"><value>0</value></prop></item>
</oor:items>"""


def recalculating_command(files: list[Path], out: Path) -> list[str | Path]:
    """It loads each file, recalculates it, and saves it under the same name in the folder `out`."""
    profile = out / "profile"
    (profile / "user").mkdir(parents=True)
    (profile / "user/registrymodifications.xcu").write_text(_ALWAYS_RECALCULATE)
    options = [f"-env:UserInstallation={profile.as_uri()}", "--headless", "--convert-to", "xlsx"]
    return ["soffice", *options, "--outdir", out, *files]
