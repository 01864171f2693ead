"""`svmsle inspect`."""

from argparse import Namespace

from svmsle.model import storage
from svmsle.reports import inspection


def inspect(options: Namespace) -> None:
    classifier = storage.load(options.model)
    inspection.print_settings(classifier)
    inspection.print_features(classifier, options.top, options.all)
