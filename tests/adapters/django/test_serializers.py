"""Serializers and filters of REST framework, and the errors of both API frameworks."""

import datetime
import json
from decimal import Decimal

import django_filters
import pytest
from django_filters.rest_framework import DjangoFilterBackend, FilterSet
from rest_framework import authentication, generics, routers, serializers, viewsets
from rest_framework.decorators import action, api_view
from rest_framework.exceptions import NotFound
from rest_framework.response import Response

from tests.adapters.django.conftest import PASSWORD, schemas, verdict
from tests.adapters.django.library.apis import BookSerializer, ReviewSerializer
from tests.adapters.django.library.models import Book, Shelf
from tests.adapters.django.library.settings import MIDDLEWARE
from webmcp_sdk import webmcp_tool


@pytest.fixture
def saved(route):
    """`saved(Serializer)` makes the tool of a view with it, and gives the list of what the view saves."""

    def make(serializer, **attributes):
        validated = []

        def post(self, request):
            own = self.get_serializer(data=request.data)
            own.is_valid(raise_exception=True)
            validated.append(own.validated_data)
            return Response({})

        view = type(
            "Tool", (generics.GenericAPIView,), {"serializer_class": serializer, "post": post, **attributes}
        )
        route(webmcp_tool(view).as_view())
        return validated

    return make


def test_a_serializer_that_holds_itself(saved, visit):
    class Node(serializers.Serializer):
        name = serializers.CharField()

        def get_fields(self):
            return super().get_fields() | {
                "children": Node(many=True, required=False),
                "twin": Node(required=False),
            }

    validated = saved(Node)
    tree = {"name": "leaf"}
    for _ in range(5):
        tree = {"name": "branch", "children": [tree], "twin": {"name": "twin"}}
    assert (visit().call("tool", **tree), validated) == ({}, [tree])


class Point(serializers.Field):
    def to_internal_value(self, data):
        return data


class Loose(serializers.Serializer):
    extra = serializers.JSONField(required=False, allow_null=True)
    size = serializers.ChoiceField(["s", "l"], allow_blank=True, required=False)
    level = serializers.ChoiceField([1, 2], allow_blank=True, required=False)
    code = serializers.CharField(min_length=3, allow_blank=True, required=False)
    marks = serializers.ListField(child=serializers.IntegerField(allow_null=True), required=False)
    point = Point(required=False)
    is_open = serializers.BooleanField(required=False)


def test_whatever_the_serializer_accepts_is_sent(saved, visit, serve, open_tab):
    validated = saved(Loose)
    calls = [{"extra": value} for value in ([1, "a"], {"a": [1]}, "text", "2", "[1]", 2, True, None, [])]
    calls += [{"size": "", "level": "", "code": ""}, {"size": "s", "level": 2, "marks": [1, None]}]
    calls += [{"point": [1, 2], "is_open": False}]
    for caller in (visit(), open_tab(serve())):
        validated.clear()
        for arguments in calls:
            caller.call("tool", **arguments)
        assert validated == calls


class ForStaff(ReviewSerializer):
    reason = serializers.CharField()


class AsksItself(ReviewSerializer):
    def get_fields(self):
        is_staff = self.context["request"].user.is_staff
        return super().get_fields() | ({"reason": serializers.CharField()} if is_staff else {})


def by_visitor(view):
    return ForStaff if view.request.user.is_staff else ReviewSerializer


@pytest.mark.parametrize(
    ("serializer", "attributes"), [(None, {"get_serializer_class": by_visitor}), (AsksItself, {})]
)
def test_a_serializer_that_differs_by_visitor(saved, visit, interface, serializer, attributes):
    validated = saved(serializer, **attributes)
    stranger, staff = visit(None, interface), visit("ada", interface)
    assert (schemas(stranger)["tool"]["required"], schemas(staff)["tool"]["required"]) == (
        ["stars"],
        ["stars", "reason"],
    )
    stranger.call("tool", stars=2)
    staff.call("tool", stars=3, reason="Fine")
    assert validated == [{"stars": 2}, {"stars": 3, "reason": "Fine"}]
    wrong = staff.call("tool", stars=1, reason="Poor")
    assert (verdict(wrong), wrong["error"][:6]) == (("invalid_arguments", "failed"), "stars:")
    assert list(staff.spans[-1].attributes["webmcp.arguments.invalid"]) == ["stars"]


def test_the_visitor_is_found_by_the_views_own_authentication(saved, visit):
    saved(AsksItself, authentication_classes=[authentication.BasicAuthentication])
    client = visit()
    client.http.auth = ("ada", PASSWORD)
    assert schemas(client)["tool"]["required"] == ["stars", "reason"]


def test_a_serializers_own_formats(saved, visit, configure):
    class Loan(serializers.Serializer):
        due = serializers.DateField(input_formats=["%d/%m/%Y"])
        fee = serializers.DecimalField(8, 3, localize=True, coerce_to_string=False)

    configure(
        USE_THOUSAND_SEPARATOR=True, MIDDLEWARE=[*MIDDLEWARE, "django.middleware.locale.LocaleMiddleware"]
    )
    validated = saved(Loan)
    client = visit()
    client.http.headers["Accept-Language"] = "de"
    client.call("tool", due="2030-01-02", fee=1.125)
    assert validated == [{"due": datetime.date(2030, 1, 2), "fee": Decimal("1.125")}]


def test_a_serializer_shows_no_rows_and_takes_a_new_one(saved, visit):
    class Move(serializers.Serializer):
        size = serializers.ChoiceField([("s", "Small")], required=False)
        slug = serializers.SlugRelatedField("name", queryset=Shelf.objects.all(), required=False)

        def get_fields(self):
            names = list(Shelf.objects.values_list("name", flat=True))
            return super().get_fields() | {
                "to": serializers.ChoiceField(names, default=names[0], help_text=names[0])
            }

    validated = saved(Move)
    client = visit()
    listed = json.dumps(client.tools())
    assert ("Secret shelf" in listed, "s: Small" in listed) == (False, True)
    attic = Shelf.objects.create(name="Attic")
    client.call("tool", to="Attic", slug="Attic")
    assert validated == [{"to": "Attic", "slug": attic}]


def test_an_extra_action_takes_only_a_serializer_that_it_uses(route, visit):
    class Books(viewsets.GenericViewSet):
        def get_serializer_class(self):
            return ReviewSerializer if self.action == "praise" else BookSerializer

        @webmcp_tool
        @action(detail=False, methods=["post"])
        def praise(self, request):
            return Response(self.get_serializer(data=request.data).is_valid())

        @webmcp_tool
        @action(detail=False, methods=["post"])
        def dust(self, request): ...

    router = routers.SimpleRouter()
    router.register("stack", Books, "stack")
    route((router.urls, None, None))
    found = schemas(visit())
    assert (list(found["praise_stack"]["properties"]), found["dust_stack"]["properties"]) == (["stars"], {})


class NumbersFilter(django_filters.BaseInFilter, django_filters.NumberFilter):
    pass


class BookFilters(FilterSet):
    day = django_filters.DateFromToRangeFilter("lent_at")
    copies = django_filters.RangeFilter()
    ids = NumbersFilter("pk")
    shelf_name = django_filters.AllValuesFilter("shelf__name")
    order = django_filters.OrderingFilter(fields=["title"])

    class Meta:
        model, fields = Book, ("is_rare", "binding", "shelf")


@pytest.mark.parametrize(
    ("arguments", "titles"),
    [
        ({"day_after": "2030-01-01", "day_before": "2030-01-31"}, ["Kim"]),
        ({"day_before": "2029-01-01"}, []),
        ({"copies_min": 3}, ["Kim"]),
        ({"ids": "1,3"}, ["Emma"]),
        ({"is_rare": False}, ["Kim"]),
        ({"shelf_name": "Attic"}, ["Kim"]),
        ({"order": "-title"}, ["Kim", "Emma"]),
    ],
)
def test_filters_go_by_the_names_that_they_read(route, visit, arguments, titles):
    @webmcp_tool(name="tool")
    class Books(generics.ListAPIView):
        queryset, serializer_class = Book.objects.all(), BookSerializer
        filter_backends, filterset_class = (DjangoFilterBackend,), BookFilters

    route(Books.as_view())
    client = visit()
    assert "Secret shelf" not in json.dumps(client.tools())
    assert schemas(client)["tool"]["properties"]["binding"]["enum"] == ["h", "p"]
    attic = Shelf.objects.create(name="Attic")
    Book.objects.create(pk=2, title="Kim", shelf=attic, copies=5, lent_at="2030-01-02T12:00Z")
    assert [book["title"] for book in client.call("tool", **arguments)["result"]] == titles


def test_errors_that_are_answered_with_200_are_a_failure(route, visit):
    @api_view(["POST"])
    @webmcp_tool(input=ReviewSerializer)
    def tool(request):
        review = ReviewSerializer(data=request.data)
        return Response(review.data if review.is_valid() else review.errors)

    route(tool)
    assert verdict(visit().call("tool", stars=1)) == ("invalid_arguments", "failed")


def test_a_refusal_is_recorded_with_its_codes_and_its_place(route, visit):
    @api_view(["GET"])
    @webmcp_tool
    def tool(request):
        raise NotFound

    route(tool)
    client = visit("bo")
    client.call("tool")
    attributes = client.spans[-1].attributes
    assert (attributes["exception.type"], attributes["code.file.path"][-19:]) == (
        "NotFound",
        "test_serializers.py",
    )
    client.call("create_book", title="Emma", shelf=1)
    assert "unique" in str(client.spans[-1].attributes)
    client.call("ninja_add", shelf=1, title="Kim", copies=-1)
    attributes = client.spans[-1].attributes
    assert (attributes["exception.type"], "assertion_error" in str(attributes)) == ("ValidationError", True)
