import json
import re

import pytest
from support import Folder

from prepline.expressions.catalogue import CATEGORIES, FUNCTIONS


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("catalogue"))
    examples = json.dumps({f"{function.name}()": function.example for function in FUNCTIONS})
    nodes = "one: {type: source, path: one.csv}, all: {type: formula, input: one, columns: %s}"
    folder.flow(f"nodes: {{{nodes % examples}}}", one="n\n1\n")
    return dict(zip(*folder.rows("all"), strict=True))


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.name)
def test_the_example_uses_the_function_and_gives_its_result(function, results):
    assert re.search(rf"\b{function.name}\b", function.example, re.IGNORECASE)
    assert results[f"{function.name}()"] == function.result


def test_there_are_a_hundred_functions_each_listed_once():
    assert len({function.name for function in FUNCTIONS}) == len(FUNCTIONS) >= 100
    assert {function.category for function in FUNCTIONS} == set(CATEGORIES)
