"""An option is declared once, and reaches the estimator, the commands and the experiments."""

import inspect
import json

import pytest
from omegaconf import OmegaConf

from svmsle import InputError, SVMsle
from svmsle.cli import arguments
from svmsle.experiments import config
from svmsle.model.recipe import OPTIONS, Recipe

DEFAULTS = {name: option.default for name, option in OPTIONS.items()}


def test_the_estimator_has_and_documents_every_option():
    assert SVMsle().get_params() == DEFAULTS
    assert all(f"\n{name} : default=" in inspect.getdoc(SVMsle) for name in OPTIONS)


@pytest.mark.parametrize("command", [arguments.train, arguments.evaluate])
def test_the_commands_have_every_option(command):
    command(parser := arguments.Parser())
    options = parser.parse_args(["data", "model"])
    assert OPTIONS.keys() - vars(options).keys() == {"C_per_document"}  # One data set needs only -c.
    assert arguments.recipe_of(options) == Recipe()


def test_the_experiments_have_every_option():
    schema = OmegaConf.structured(config.Config)
    assert OPTIONS.keys() - config.KEYS.keys() == {"class_weight"}
    assert schema.training.balanced is False
    for name, key in config.KEYS.items():
        assert OmegaConf.select(schema, key, default="absent") == DEFAULTS[name]


@pytest.mark.parametrize("name", OPTIONS)
def test_every_option_is_checked(name):
    with pytest.raises(InputError, match=f"^{name} must be"):
        SVMsle(**{name: object()}).fit(["good", "bad"], [1, 0])


def test_a_recipe_survives_json():
    recipe = Recipe(2.5, class_weight={1: 2.0, 2.5: 3.0}, init="lexicon", lexicon={"dull": -1}, window=True)
    assert Recipe.from_json(json.loads(json.dumps(recipe.as_json()))) == recipe
