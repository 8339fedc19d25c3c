"""Links that the researcher hands out."""

from studies.recruiters.base import Recruiter, register


@register
class OpenLink(Recruiter):
    """Anyone with the link may take part, once a browser."""

    name = "open"
    recruitment = "Participants came by an open link [say where it was posted]."


@register
class LabLink(Recruiter):
    """An open link for computers that one person uses after another."""

    name = "lab"
    recruitment = "Participants took part on shared computers [say where, and how they were recruited]."
    shared_computers = True


@register
class PersonalLinks(Recruiter):
    """Each person has a link of their own, from `secondguess invite`."""

    name = "personal"
    recruitment = "Participants came by personal links [say how they were chosen]."
    parameter = "invitation"
    invited = True
    lasting_ids = True
