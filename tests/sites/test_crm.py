import json
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from operator import itemgetter
from pathlib import Path

import pytest

from tests.sites.probes import Agent
from tests.sites.visitor import Visitor, text
from tests.toolkit.conformance.golden import failed_checks
from webmcp_sdk.demo_sites.crm.books import Books
from webmcp_sdk.golden_impls import build
from webmcp_sdk.seeds import SeedError, crm, read_file

NOW = datetime(2026, 10, 20, 10, 5)
ACCOUNT = {"email": "admin@admin.com", "password": "admin123"}
ITEM = {"name": "Advice", "quantity": 1, "price": 10}


def make(directory, **options):
    return build("crm", directory, now=NOW, store=f"sqlite:///{directory}/calls.sqlite3", **options)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return make(tmp_path_factory.mktemp("crm"))


@pytest.fixture
def site(built):
    built.reset()
    return built


@pytest.fixture
def staff(site):
    visitor = Visitor(site)
    visitor.submit("/login", login=ACCOUNT["email"], password=ACCOUNT["password"])
    return visitor


def test_the_summary_leaves_out_refunded_money_and_names_the_drafts(site):
    with Agent(site) as agent:
        agent.call("sign_in", **ACCOUNT)
        number = agent.call("create_invoice", client="Acme", items=[ITEM], status="sent")["number"]
        paid = agent.call("record_payment", number=number, amount=4, reference="Cheque 7")
        assert paid["payment"] == {
            "id": 1,
            "date": "2026-10-20",
            "reference": "Cheque 7",
            "amount": "4.00 USD",
        }
        sums = itemgetter("invoiced", "drafts_in_invoiced", "received")
        assert sums(agent.call("get_summary")) == ("260.00 USD", "250.00 USD", "4.00 USD")
        agent.call("update_invoice", number=number, status="refunded")
        assert sums(agent.call("get_summary")) == ("250.00 USD", "250.00 USD", "0.00 USD")


def test_a_mistyped_filter_stays_in_its_form(staff):
    page = staff.get("/invoice?client=Acne", headers={"Referer": "http://testserver/invoice"})
    assert "Choose from: Acme Evaluation" in text(page, "[role=alert]")
    assert 'value="Acne"' in page.text


def test_the_default_holds_the_benchmarks_facts(site):
    state = site.state()
    assert [(c["name"], c["email"]) for c in state["clients"]] == [
        ("Acme Evaluation", "billing@acme.example.test")
    ]
    (invoice,) = state["invoices"]
    assert invoice["items"] == [{"name": "WebMCP Evaluation Service", "quantity": 2, "price": 125}]
    assert (invoice["status"], invoice["payment_status"], invoice["total"]) == ("draft", "unpaid", 250)
    assert (invoice["issued"], invoice["due"]) == ("2026-10-16", "2026-11-15")
    assert (site.facts["invoice"]["label"], state["payments"]) == ("1/2026", [])


def test_seeds_vary_every_answer():
    runs = [crm.facts(crm.Data.model_validate(crm.load(seed).model_dump())) for seed in range(1, 13)]
    for name in runs[0].keys() - {"account"}:
        assert len({json.dumps(facts[name]) for facts in runs}) > 1, name
    assert {facts["payment_status"]["answer"] for facts in runs} == {"unpaid", "partially", "paid"}
    assert all(facts["invoiced_this_month"] > facts["invoice"]["total"] for facts in runs)


def test_a_seed_file_whose_books_do_not_add_up_is_refused(tmp_path):
    path = tmp_path / "crm.yaml"
    source = Path(crm.__file__).with_suffix(".yaml").read_text()
    path.write_text(source.replace("client: Acme Evaluation", "client: Nobody"))
    with pytest.raises(SeedError, match="add Nobody, of invoice 1, to clients"):
        read_file(path, crm.Data)


def test_signed_out_every_record_is_out_of_reach(site):
    visitor, before = Visitor(site), site.state()
    for path in ("/", "/customer", "/customer/1", "/invoice", "/invoice/read/1", "/payment"):
        assert visitor.open(path).url.path == "/login"
    assert visitor.submit("/invoice/delete/1").url.path == "/login"
    assert visitor.api("GET", "/api/invoices/1").status_code == 401
    assert visitor.api("DELETE", "/api/invoices/1").status_code == 401
    assert site.state() == before


@pytest.mark.parametrize(
    ("method", "path", "arguments", "message"),
    [
        ("POST", "invoices/1/payments", {"amount": 250.01}, "250.00 USD left to pay"),
        ("POST", "invoices/1/payments", {"amount": -5}, "more than 0"),
        ("POST", "invoices/1/payments", {"amount": 0.001}, "two decimals"),
        ("POST", "invoices/9/payments", {"amount": 1}, "The latest are: 1/2026"),
        ("POST", "invoices", {"client": "Nobody", "items": [ITEM]}, "Choose from: Acme Evaluation"),
        ("POST", "invoices", {"client": "Acme", "items": []}, "1 to 12 items"),
        ("PATCH", "invoices/1", {"due": "2026-10-01"}, "before the issue date"),
        ("PATCH", "invoices/1", {"tax_rate": 101}, "0 to 100"),
        ("POST", "clients", {"name": "ACME evaluation", "email": "a@b.test"}, "already a client"),
    ],
)
def test_a_broken_rule_is_named_and_changes_nothing(site, staff, method, path, arguments, message):
    before = site.state()
    response = staff.api(method, f"/api/{path}", **arguments)
    assert response.is_client_error
    assert message in response.text
    assert site.state() == before


def test_payments_at_the_same_moment_cannot_overpay(site, staff):
    with ThreadPoolExecutor(6) as pool:
        responses = pool.map(lambda _: staff.api("POST", "/api/invoices/1/payments", amount=100), range(6))
        assert sorted(response.status_code for response in responses) == [200, 200, 409, 409, 409, 409]
    assert site.state()["invoices"][0]["balance"] == 50


def test_forms_round_to_cents_escape_text_and_keep_what_was_refused(site, staff):
    form = {"client": "Acme Evaluation", "name_2": "<b>Hours</b>", "quantity_2": "1.5", "tax_rate": "10"}
    staff.open("/invoice/create")
    refused = staff.submit("/invoice/create", **form, price_2="cheap")
    assert "Item 1 price must be a number." in text(refused, "[role=alert]")
    assert 'value="&lt;b&gt;Hours&lt;/b&gt;"' in refused.text
    page = text(staff.submit("/invoice/create", **form, price_2="0.03", notes="Thanks"))
    assert "<b>Hours</b> 1.5 0.03 USD 0.05 USD Tax at 10% 0.01 USD Total 0.06 USD" in page
    staff.submit("/invoice/update/2", **form, price_2="2", notes="")
    assert {"total": 3.3, "notes": "", "due": "2026-11-19"}.items() <= site.state()["invoices"][1].items()


def test_tools_take_records_through_their_whole_life(site):
    with Agent(site) as agent:
        call = agent.call
        assert [tool["name"] for tool in agent.tools()] == ["ask_site", "sign_in"]
        assert len(agent.catalog()) <= 700
        assert "balance is refused" in call("ask_site", question="Can I overpay?")["answers"][0]["text"]
        call("sign_in", **ACCOUNT)
        assert len(agent.catalog()) < 5061  # WindTunnel's six tools, which neither edit nor delete

        assert (
            call("record_payment", number=1, amount=100, reference="A")["payment_status"] == "partially paid"
        )
        assert "already has" in call("record_payment", number=1, amount=1, reference="A")["error"]
        assert "100.00 USD paid" in call("update_invoice", number=1, items=[ITEM])["error"]
        assert "has payments" in call("delete_invoice", number=1)["error"]
        assert "have invoices" in call("delete_client", client="Acme Evaluation")["error"]
        assert call("record_payment", number=1, amount=150, date="2026-09-30")["payment_status"] == "paid"
        assert call("get_summary")["received"] == "100.00 USD"
        assert call("get_summary", period="year")["received"] == "250.00 USD"
        assert call("get_summary", period="week")["invoiced"] == "0.00 USD"

        for payment in call("get_invoice", number=1)["payments"]:
            call("delete_payment", id=payment["id"])
        call("update_invoice", number=1, status="cancelled")
        assert "takes no payments" in call("record_payment", number=1, amount=1)["error"]
        assert call("get_summary")["invoiced"] == "0.00 USD"
        assert call("delete_invoice", number=1) == {"deleted": "1/2026"}
        assert call("create_invoice", client="acme", items=[ITEM])["number"] == 2
        call("delete_invoice", number=2)

        assert (
            call("update_client", client="acme", name="Apex Ltd", phone="")["address"] == "100 Evaluation Way"
        )
        assert "whole name" in call("delete_client", client="Apex")["error"]
        call("delete_client", client="Apex Ltd")
        assert call("sign_out") == {"signed_out": True}
    assert not any(site.state().values())


def test_scale_keeps_the_answers_and_results_small(tmp_path):
    site = make(tmp_path, seed=5, scale=1000)
    assert site.facts == crm.facts(crm.load(5))
    with Agent(site) as agent:
        agent.call("sign_in", **ACCOUNT)
        for tool in ("find_clients", "list_invoices"):
            found = agent.call(tool, page=2)
            assert (found["total"], found["next_page"]) == (3000, 3)
            assert len(json.dumps(found)) <= 1500
        assert agent.call("find_clients", query="zzz") == {
            "total": 0,
            "clients": [],
            "total_without_query": 3000,
        }
        assert agent.call("get_summary")["invoiced"] == f"{site.facts['invoiced_this_month']:,.2f} USD"


@pytest.mark.slow
def test_a_crm_that_loses_a_payments_reference_fails_its_task(monkeypatch):
    add = Books.add_payment
    monkeypatch.setattr(
        Books,
        "add_payment",
        lambda books, number, paid: add(books, number, paid.model_copy(update={"reference": ""})),
    )
    assert failed_checks("crm", "id-7") == {"id-7": {"changes"}}
