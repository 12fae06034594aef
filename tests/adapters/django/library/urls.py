from django.contrib import admin
from django.contrib.auth.views import LoginView
from django.urls import include, path, re_path

from tests.adapters.django.library import apis, views

pages = [
    path("", views.home, name="home"),
    path("login/", LoginView.as_view(template_name="page.html"), name="login"),
    path("by-hand/", views.by_hand),
    path("stream/", views.stream),
    path("search/", views.search),
    path("give/", views.give),
    path("move/", views.move),
    path("scan/", views.scan),
    path("acquire/", views.acquire),
    path("hours/", views.opening_hours),
    path("books/", views.BookList.as_view()),
    path("books/rare/", views.RareBookList.as_view()),
    path("books/add/", views.AddBookView.as_view()),
    path("books/<int:pk>/borrow/", views.borrow, name="borrow"),
    path("books/<int:pk>/edit/", views.EditBookView.as_view()),
    path("books/<int:pk>/remove/", views.RemoveBookView.as_view()),
    path("notes/export/", views.home),
    re_path(r"^notes/(?P<slug>[\w-]+)/$", views.NoteView.as_view()),
]
others = [
    path("count/", views.count),
    path("admin/", admin.site.urls),
    path("rest/create/", apis.BookCreate.as_view()),
    path("rest/rate/", apis.rate_library),
    path("rest/", include(apis.router.urls)),
    path("ninja/", apis.ninja.urls),
]
urlpatterns = pages + others
