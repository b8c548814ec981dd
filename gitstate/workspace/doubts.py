"""What a briefing says where the folder's project may not be the only one, or the right one."""

from gitstate.model.links import BY_SAVING
from gitstate.store.catalog import ACTIVE, Row
from gitstate.store.states.current import stored_or_empty
from gitstate.store.vault import Vault
from gitstate.text.wording import quoted
from gitstate.workspace.choice import Candidate, Choice, Reason, choose
from gitstate.workspace.evidence import related_candidates
from gitstate.workspace.known_folders import last_aside
from gitstate.workspace.whereabouts import Whereabouts


def doubt_about(vault: Vault, where: Whereabouts) -> str:
    """A link by hand leaves none."""
    if not where.row or not where.choice or where.choice.reason is Reason.BY_HAND:
        return ""
    if where.row.has_only_notes and (other := _likelier(vault, where, where.row)):
        return f"Hooks started this project, and the folder may have another. {other.suggestion}"
    if rival := _rival(vault, where, where.row):
        return (
            f"{quoted(rival.name)} is linked to this repository too, and holds other work: two machines each started "
            "a project for it. Load that as well; manage_project can merge the two, or link the right one."
        )
    return ""


def _likelier(vault: Vault, where: Whereabouts, own: Row) -> Choice | None:
    aside = vault.catalog.projects.named(name) if (name := last_aside(vault.layout, where.place)) else None
    if aside and aside.status == ACTIVE and not vault.catalog.projects.links(aside.path):
        return Choice(Candidate(aside.name), Reason.ASIDE)
    return choose(each for each in related_candidates(vault, where.places) if each.project != own.name)


def _rival(vault: Vault, where: Whereabouts, own: Row) -> Row | None:
    """Under format 2 a save took a folder over, so only a link made since then shows a rival."""
    origins, projects = where.place.identities[:-1], vault.catalog.projects
    for row in projects.linked_to(origins):
        if row.path != own.path and row.status == ACTIVE and not row.has_only_notes and not row.is_set_apart:
            links, checked = projects.links(row.path), stored_or_empty(vault, row.path, row.blob).state.checked_links
            if any(each in checked and each in links and links[each][0] == BY_SAVING for each in origins):
                return row
    return None
