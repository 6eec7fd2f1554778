"""Gridmate: an assistant inside Excel. Programs use `gridmate.client`; every other module is private."""
