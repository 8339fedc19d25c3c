from django.urls import include, path, re_path

from studies.operating.serving import health
from studies.participant import entry, media, notices, playing, requests, taking_part, widgets

STUDY, PERSON = r"^s/(?P<token>[0-9a-f]{32})", r"^p/(?P<token>[0-9a-f]{32})"
PICTURE = "/picture/(?P<code>[0-9a-f]{32})$"

urlpatterns = [
    path("health", health.health, name="health"),
    path("", notices.home, name="home"),
    path("console/", include("studies.console.urls")),
    path("widgets/<slug:task>/<str:name>", widgets.file, name="widget"),
    re_path(STUDY + "/$", entry.entry, name="entry"),
    re_path(STUDY + "$", entry.entry),
    re_path(STUDY + "/find$", entry.find, name="find"),
    re_path(STUDY + "/start$", entry.start, name="start"),
    re_path(STUDY + "/leave$", entry.leave, name="leave"),
    re_path(PERSON + "/$", taking_part.page, name="participant"),
    re_path(PERSON + "$", taking_part.page),
    re_path(PERSON + "/resume$", taking_part.resume, name="resume"),
    re_path(PERSON + "/active$", taking_part.active, name="active"),
    re_path(PERSON + "/seen$", taking_part.seen, name="seen"),
    re_path(PERSON + "/answer$", taking_part.answer, name="answer"),
    re_path(PERSON + "/play$", playing.play, name="play"),
    re_path(PERSON + "/request$", requests.request_view, name="request"),
    re_path(PERSON + "/skip$", taking_part.skip, name="skip"),
    re_path(PERSON + "/withdraw$", taking_part.withdraw, name="withdraw"),
    re_path(PERSON + "/hand-over$", taking_part.hand_over, name="hand-over"),
    re_path(PERSON + r"/media/(?P<position>[0-9]{1,6})/(?P<index>[0-9]{1,3})$", media.panel, name="media"),
    re_path(PERSON + PICTURE, media.picture),
    re_path(STUDY + "/(?P<protocol>[0-9a-f]{64})" + PICTURE, media.consent_picture),
]
handler400 = "studies.console.access.bad_request"
handler404 = notices.not_found
handler500 = notices.server_error
