import json
from pathlib import Path

import pytest

from webmcp_sdk.seeds import SeedError, read_file, store

SOURCE = Path(store.__file__).with_suffix(".yaml").read_text()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("    art: tee", "    arrt: tee", "products.0.arrt is not a known field"),
        ("    price: 10", "    price: -1", "products.0.price is wrong"),
        (
            "postal_code: N1 9GU",
            "postal_code: 01234",
            "buyer.postal_code must be text; put the value in quotes",
        ),
        ("currency: EUR", "brand: Other", "duplicate key"),
        ("    art: tee", "\tart: tee", "Check indentation"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(tmp_path, old, new, message):
    path = tmp_path / "store.yaml"
    path.write_text(SOURCE.replace(old, new, 1))
    line = SOURCE[: SOURCE.index(old)].count("\n") + 1
    with pytest.raises(SeedError) as caught:
        read_file(path, store.Data)
    assert any(f"{path}, line {line}:" in said and message in said for said in str(caught.value).split("\n"))


@pytest.mark.parametrize("content", [None, b"", b"brand: Caf\xe9"])
def test_a_missing_empty_or_undecodable_file_is_refused(tmp_path, content):
    path = tmp_path / "store.yaml"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(SeedError, match=r"store\.yaml"):
        read_file(path, store.Data)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_read_the_same(tmp_path, encoding):
    path = tmp_path / "store.yaml"
    path.write_text(SOURCE, encoding=encoding, newline="\r\n")
    assert read_file(path, store.Data).products == store.load().products


def test_the_default_holds_the_benchmarks_facts():
    data = store.load()
    facts = store.facts(data)
    assert facts["product_names"] == [
        f"Medusa {k}" for k in ("T-Shirt", "Sweatshirt", "Sweatpants", "Shorts")
    ]
    assert sum(len(p.sizes) * max(1, len(p.colors)) for p in data.products) == 20
    assert facts["maybe_sold"] == {"product": "Medusa Jacket", "available": False, "answer": "MISSING"}
    assert facts["purchase"] == {"product": "Medusa T-Shirt", "size": "L", "color": "Black", "quantity": 1}
    assert "3-5 business days" in data.policies[0].text
    assert "no questions asked" in data.policies[2].text


def test_seeds_repeat_and_vary_every_answer():
    runs = [store.facts(store.load(seed)) for seed in (-3, 1, 2, 3, 4, 5, 6, 10**30)]
    assert runs[1] == store.facts(store.load(1))
    for name in ("product_names", "product_count", "delivery_time", "returns", "sizes", "buyer", "order"):
        assert len({json.dumps(facts[name]) for facts in runs}) > 1, name
    assert {facts["maybe_sold"]["answer"] for facts in runs} == {"AVAILABLE", "MISSING"}


def test_scale_multiplies_records_and_keeps_the_facts():
    small, large = store.load(7), store.load(7, scale=1000)
    assert len(large.products) == 1000 * len(small.products)
    assert store.facts(large) == store.facts(small)
