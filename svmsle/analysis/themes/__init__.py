"""What many documents are about, and the reasons that recur in them."""

from svmsle.analysis.themes.finding import find_themes
from svmsle.analysis.themes.records import Findings, Theme
from svmsle.analysis.themes.sides import Sides

__all__ = ["Findings", "Sides", "Theme", "find_themes"]
