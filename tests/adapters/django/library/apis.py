from django_filters.rest_framework import DjangoFilterBackend
from ninja import Field, Form, NinjaAPI, Query, Schema
from ninja.pagination import paginate
from ninja.security import django_auth
from pydantic import field_validator
from rest_framework import filters, generics, pagination, permissions, routers, serializers, viewsets
from rest_framework.decorators import action, api_view
from rest_framework.renderers import BrowsableAPIRenderer, JSONRenderer
from rest_framework.response import Response

from tests.adapters.django.library.models import Book
from webmcp_sdk import webmcp_tool


class BookSerializer(serializers.ModelSerializer):
    class Meta:
        model = Book
        fields = ("id", "title", "shelf", "binding", "copies", "lent_at")


class ReviewSerializer(serializers.Serializer):
    stars = serializers.IntegerField(min_value=1, max_value=5)

    def validate_stars(self, stars):
        if stars == 1:
            raise serializers.ValidationError("It cannot be that bad.")
        return stars


class Pages(pagination.PageNumberPagination):
    page_size = 1


class BookViewSet(viewsets.ModelViewSet):
    queryset, serializer_class, pagination_class = Book.objects.all(), BookSerializer, Pages
    permission_classes = (permissions.IsAuthenticatedOrReadOnly,)
    renderer_classes = (BrowsableAPIRenderer, JSONRenderer)
    filter_backends = (DjangoFilterBackend, filters.SearchFilter, filters.OrderingFilter)
    filterset_fields, search_fields, ordering_fields = ("shelf", "binding"), ("title",), ("title",)

    @webmcp_tool
    @action(detail=True, methods=["post"])
    def restock(self, request, pk):
        Book.objects.filter(pk=pk).update(copies=9)
        return Response({"copies": 9})

    @action(detail=True, methods=["post"])
    @webmcp_tool
    def review(self, request, pk):
        review = ReviewSerializer(data=request.data)
        return Response(review.data) if review.is_valid() else Response(review.errors, 400)


@webmcp_tool(name="rest_create")
class BookCreate(generics.CreateAPIView):
    serializer_class = BookSerializer


@api_view(["POST"])
@webmcp_tool
def rate_library(request):
    """Say how good the library is."""
    review = ReviewSerializer(data=request.data)
    review.is_valid(raise_exception=True)
    return Response(review.data)


router = routers.DefaultRouter()
router.register("books", BookViewSet)

ninja = NinjaAPI(urls_namespace="ninja")


class NewBook(Schema):
    title: str = Field(max_length=10)
    copies: int = 1

    @field_validator("copies")
    @classmethod
    def some(cls, copies):
        assert copies >= 0
        return copies


class Wanted(Schema):
    rare: bool | None = None


@ninja.get("/shelves/{shelf}/books", response=list[NewBook])
@webmcp_tool
@paginate
def ninja_list(request, shelf: int, wanted: Query[Wanted]):
    """List a shelf."""
    rare = {} if wanted.rare is None else {"is_rare": wanted.rare}
    return Book.objects.filter(shelf=shelf, **rare)


@webmcp_tool
@ninja.post("/shelves/{shelf}/books", auth=django_auth)
def ninja_add(request, shelf: int, book: NewBook):
    return {"id": Book.objects.create(shelf_id=shelf, **book.dict()).pk}


@ninja.post("/echo")
def ninja_echo(request, book: Form[NewBook]):
    return book
