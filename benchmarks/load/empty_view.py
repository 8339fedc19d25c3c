"""The limit: the same server and database, with no middleware and a view that makes one insert."""

import json
import secrets

import django
from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path


def insert(request: HttpRequest) -> HttpResponse:
    from studies.database import writing
    from studies.models import Event

    with writing():
        Event.objects.create(actor="benchmark", text=secrets.token_hex(8))
    return JsonResponse({})


urlpatterns = [path("", insert)]

if __name__ == "__main__":
    settings.ROOT_URLCONF, settings.MIDDLEWARE = __name__, []
    django.setup()
    from studies.operating.serving.server import Server

    server = Server("127.0.0.1", 0)
    print(json.dumps({"address": server.address}, indent=2), flush=True)
    server.run()
