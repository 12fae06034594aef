from django.conf.urls.i18n import i18n_patterns

from tests.adapters.django.library.urls import others, pages

urlpatterns = others + i18n_patterns(*pages, prefix_default_language=False)
