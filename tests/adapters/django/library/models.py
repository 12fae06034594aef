from django.contrib import admin
from django.core.validators import MaxValueValidator
from django.db import models


class Shelf(models.Model):
    name = models.CharField(max_length=40)

    def __str__(self):
        return self.name


class Book(models.Model):
    title = models.CharField(max_length=40, unique=True, help_text="As on the <b>spine</b>.")
    shelf = models.ForeignKey(Shelf, models.CASCADE)
    binding = models.CharField(max_length=1, choices=[("h", "Hardback"), ("p", "Paperback")], blank=True)
    copies = models.PositiveIntegerField(default=1, validators=[MaxValueValidator(9)])
    notes = models.TextField(blank=True)
    is_rare = models.BooleanField(default=False)
    lent_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ("pk",)


class Books(admin.TabularInline):
    model = Book


admin.site.register(Shelf, inlines=[Books])
admin.site.register(Book, readonly_fields=["notes"])
