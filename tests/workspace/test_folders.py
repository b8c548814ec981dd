"""Folders and their projects, with real repositories."""

import json
import shutil

import pytest

from gitstate.errors import BadInput, NotFound, SimilarName
from tests.support import Server, cli, committed, converge, git, work_repository


def repository(path, remote=None):
    """With a commit that no other has."""
    git(work_repository(path, remote), "commit", "-q", "--allow-empty", "-m", str(path))
    return path


@pytest.fixture
def at(new_store):
    def store_at(folder):
        folder.mkdir(parents=True, exist_ok=True)
        return new_store(folder=folder)

    return store_at


@pytest.fixture
def edit(at):
    return lambda folder, file="app.py": at(folder).record_activity([str(folder / file)])


@pytest.fixture
def shop(home, at):
    at(folder := repository(home / "code/shop", "git@example.com:me/shop.git")).save(
        "storefront", current_focus="Login"
    )
    return folder


def names(store):
    return sorted(each.name for each in store.projects().projects)


def test_an_aside_ties_nothing(home, at, edit, store, states):
    at(billing := repository(home / "billing")).save("billing", current_focus="Invoices")
    at(billing).save("billing", track="side", current_focus="Refunds")
    before = committed(states, "billing")
    edit(blog := repository(home / "blog"))
    for folder in (blog, repository(home / "new"), home / "plain"):
        (here := at(folder)).load("billing", track="side")
        assert here.save("billing", current_focus=folder.name, facts=[folder.name]).track == "main"
    after = committed(states, "billing")
    assert all(after[key] == before[key] for key in ("saved_from", "code")) and "commit" not in after["focus_saved"]
    assert "stays linked" in at(blog).save("groceries", current_focus="Milk").notes[0]
    assert [at(each).folder_project() for each in (blog, home / "new", home / "plain")] == ["blog", None, None]


def test_a_save_links_a_project_that_has_no_folder_only_by_setting_its_work(home, at, store):
    store.save("Thesis", current_focus="From Desktop")
    here = at(repository(home / "tex"))
    assert not here.save("Thesis", facts=["Due in May"], added_actions=["Print"]).notes and not here.folder_project()
    assert 'The repository "tex" is now linked to "Thesis".' in here.save("Thesis", current_focus="From Desktop").notes
    assert here.folder_project() == "Thesis"


@pytest.mark.parametrize("has_remotes", [True, False])
def test_two_clients_api(home, at, has_remotes):
    acme, bolt = (at(repository(home / each / "api", has_remotes and f"git@example.com:{each}/api")) for each in "ab")
    acme.save("api", current_focus="Acme")
    assert "another folder's project" in bolt.briefing("api")
    assert 'so this one\'s is "api (b)"' in bolt.save("api", current_focus="Bolt").notes[0]
    assert bolt.save("API", facts=["Bolt's"]).name == bolt.load("api").name == bolt.history("api").name == "api (b)"
    assert (acme.load().current_focus, acme.load().facts, bolt.load().current_focus) == ("Acme", [], "Bolt")


def test_two_machines_that_each_save_their_own_api_keep_both(home, machine, origin):
    stores = [
        machine(each, origin, folder=repository(home / each / "api", f"git@example.com:{each}/api")) for each in "ab"
    ]
    for store in stores:
        store.save("api", current_focus=store.home)
    converge(*stores)
    assert [store.load().current_focus for store in stores] == [store.home for store in stores]
    assert not any("Warning" in store.resume() for store in stores)


def test_the_name_that_a_session_is_told_is_never_refused(home, at, store):
    store.save("shop", current_focus="Elsewhere")
    here = at(repository(home / "shop-api"))
    assert 'Did you mean "shop"' in here.save(here.folder_status().free_name, current_focus="f").notes[0]


def test_a_save_renames_the_project_that_hooks_made(home, at, edit, store):
    edit(pip := repository(home / "pip"))
    store.save("downloads-pip", current_focus="Another")
    with pytest.raises(SimilarName):
        at(pip).save("pip-downloads", current_focus="Resume")
    store.rename("downloads-pip", "unlike")
    assert "which hooks had named" in at(pip).save("pip-resume", next_actions=["Retry"]).notes[0]
    assert names(store) == ["pip-resume", "unlike"] and at(pip).load().files_modified == ["app.py"]
    at(pip).save("pip-cache", current_focus="No longer the hooks' own")
    assert at(pip).folder_project() == "pip-resume"


def test_a_nameless_load(home, at, edit, store, shop):
    edit(repository(home / "only-notes"))
    with pytest.raises(NotFound, match=r'This folder has no project.*the latest are "only-notes", "storefront"'):
        at(repository(home / "new")).briefing()
    for nowhere in (store, at(home)):
        assert nowhere.briefing().startswith("# storefront") and "gitstate chose" in nowhere.briefing()


def test_the_servers_folder_counts_only_if_it_is_named_or_a_repository(home, new_server, opened, states):
    (system := home / "System32").mkdir()
    code = repository(home / "code")
    servers = {
        "plain": new_server(cwd=system),
        "desktop": opened(Server(cwd=code, client="claude-ai")),
        "repository": new_server(cwd=code),
        "named": new_server(env={"CLAUDE_PROJECT_DIR": str(system)}),
    }
    for name, server in servers.items():
        server.save(name, files_modified=["app.py"])
    assert ["saved_from" in committed(states, name) for name in servers] == [False, False, True, True]
    assert "(gone)" not in servers["plain"].load("plain")
    assert "no folder" in servers["desktop"].refusal("manage_project", action="link", project_name="plain")
    assert 'in place of "named"' in servers["named"].call("manage_project", action="link", project_name="plain")
    assert 'now has the project "named"' in servers["named"].call(
        "manage_project", action="unlink", project_name="plain"
    )


def test_each_package_of_a_monorepo_has_its_project(home, at, shop, store, states):
    for name in ("web", "api"):
        store.save(f"{name} project", force=True)
        (shop / "packages" / name).mkdir(parents=True)
        assert 'in place of "storefront"' in cli("link", f"{name} project", cwd=shop / "packages" / name)
    git(shop, "worktree", "add", "-q", "-b", "side", tree := home / "tree")
    clone = repository(home / "clone", "https://example.com/me/shop")
    for root in (shop, tree, clone):
        found = [at(root / folder).folder_project() for folder in ("packages/web/src", "packages/api", "packages")]
        assert found == ["web project", "api project", "storefront"]
    at(shop).record_activity([str(shop / "packages/web/a.js"), str(shop / "README.md")])
    assert [store.load(name).files_modified for name in ("web project", "storefront")] == [
        ["packages/web/a.js"],
        ["README.md"],
    ]
    assert at(tree).save("web project", current_focus="From the worktree's root").track == "side"
    status = json.loads(cli("status", "--json", cwd=tree / "packages/web"))["folder"]
    assert (status["project"], status["track"]) == ("web project", "side") and "by hand" in status["why"]
    shutil.rmtree(clone)
    git(shop, "remote", "set-url", "origin", "git@example.com:new/name")
    at(shop).save("storefront", facts=["The origin has changed"])
    assert at(shop / "packages/api").folder_project() == "api project"


def test_a_link_in_a_worktree_binds_it_alone(home, at, shop, store):
    store.save("experiment")
    for name in ("one", "two"):
        git(shop, "worktree", "add", "-q", "-b", name, home / name)
    at(home / "one").link("experiment")
    assert [at(each).folder_project() for each in (home / "one", home / "two", shop)] == [
        "experiment",
        *["storefront"] * 2,
    ]
    assert at(home / "one").save("storefront", current_focus="An aside").track == "main"
    assert 'now has the project "storefront"' in cli("unlink", cwd=home / "one")


def test_an_unlink_holds_against_hooks_saves_and_other_machines(home, machine, origin):
    laptop, desktop = (
        machine(each, origin, folder=repository(home / each / "shop", "git@example.com:me/shop")) for each in "ab"
    )
    for store in (laptop, desktop):
        store.sync()
        store.save("shop", facts=[store.home])
        store.sync()
    with pytest.raises(NotFound):
        laptop.unlink("other")
    laptop.unlink()
    with pytest.raises(BadInput, match="nothing to unlink"):
        laptop.unlink()
    converge(laptop, desktop)
    assert not laptop.folder_project() and not desktop.folder_project()
    assert laptop.record_activity([str(home / "a/shop/app.py")])[0].name == "shop (a)"
    laptop.link("shop")
    converge(laptop, desktop)
    assert laptop.folder_project() == desktop.folder_project() == "shop"


def test_a_plain_folders_project_covers_its_subfolders_once_it_is_saved_to(home, at, edit):
    edit(documents := home / "Documents")
    assert not at(documents / "novel").folder_project()
    at(documents / "taxes").save("taxes", current_focus="2026")
    assert [at(documents / each).folder_project() for each in ("", "novel", "taxes/q1")] == ["Documents", None, "taxes"]
    at(documents).save("Documents", current_focus="Sorting")
    assert at(documents / "novel").folder_project() == "Documents"
    at(documents / "novel").save("The Long Road")
    assert [at(documents / each).folder_project() for each in ("", "novel")] == ["Documents", "The Long Road"]


def test_a_temporary_folder_never_becomes_a_project(tmp_path, at, edit, store, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    for folder in (tmp_path / "scratch", repository(tmp_path / "trial")):
        edit(folder)
        assert at(folder).folder_status().why == "it is a temporary folder"
    at(tmp_path / "scratch").save("notes", current_focus="f")
    assert names(store) == ["notes"] and not at(tmp_path / "scratch").folder_project()


def set_url(home, shop):
    git(shop, "remote", "set-url", "origin", "git@example.org:company/webshop")
    return shop


def fork(home, shop):
    git(
        folder := repository(home / "fork/shop", "git@example.com:you/shop"),
        "remote",
        "add",
        "upstream",
        "https://example.com/me/shop",
    )
    return folder


def moved_without_a_remote(home, shop):
    git(shop, "remote", "remove", "origin")
    git(shop, "gc", "-q")
    git(shop, "commit", "-q", "--allow-empty", "-m", "More")
    return shop.rename(home / "shop")


def ssh_alias(home, shop):
    if not shutil.which("ssh"):
        pytest.skip("needs ssh")
    (home / ".ssh").mkdir()
    (home / ".ssh/config").write_text("Host work-*\n  HostName example.com\n")
    return repository(home / "elsewhere", "git@work-git:me/shop.git")


def url_rule(home, shop):
    git(home, "config", "--global", "url.https://example.com/.insteadOf", "ex:")
    return repository(home / "elsewhere", "ex:me/shop")


@pytest.mark.parametrize("change", [set_url, fork, moved_without_a_remote, ssh_alias, url_rule])
def test_the_same_repository_is_known_again(home, at, edit, shop, store, change):
    edit(folder := change(home, shop))
    assert at(folder).load().files_modified == ["app.py"] and names(store) == ["storefront"]


def moved_and_renamed(home, shop):
    return moved_without_a_remote(home, shop).rename(home / "webshop")


def submodule(home, shop):
    git(shop, "-c", "protocol.file.allow=always", "submodule", "add", "-q", repository(home / "lib"), "vendor/lib")
    return shop / "vendor/lib"


@pytest.mark.parametrize("change", [moved_and_renamed, submodule])
def test_weaker_evidence_names_the_likely_project_and_starts_no_other(home, at, edit, shop, store, change):
    edit(folder := change(home, shop))
    assert names(store) == ["storefront"] and at(folder).resume() is None
    assert 'manage_project(action="link", project_name="storefront")' in cli("status", cwd=folder)
    at(folder).link("storefront")
    assert "Login" in at(folder).resume() and "lacks" not in at(folder).resume()


def test_a_copy_gets_a_project_of_its_own_and_is_told_of_the_likely_one(home, at, edit, shop):
    git(copy := shutil.copytree(shop, home / "b/shop"), "remote", "set-url", "origin", "git@example.com:b/shop")
    edit(copy)
    assert at(copy).resume().startswith("# shop\n") and 'It may be "storefront"' in at(copy).resume()
    at(copy).save("shop", current_focus="Its own")
    assert "storefront" not in at(copy).resume()


def test_another_clone_at_the_same_path_is_another_repository(at, edit, shop):
    at(shop).link("storefront")
    shutil.rmtree(shop)
    repository(shop.with_name("theirs"), "git@example.com:client/shop").rename(shop)
    assert not at(shop).folder_project()
    edit(shop)
    assert at(shop).folder_project() == "shop"


def test_no_submodule_bare_folder_or_agents_worktree_names_a_project(home, edit, store):
    edit(submodule(home, outer := repository(home / "outer")))
    edit(outer)
    git(home, "clone", "-q", "--bare", agents := repository(home / "agents"), home / "layout/.bare")
    git(home / "layout/.bare", "worktree", "add", "-q", home / "layout/main")
    git(agents, "worktree", "add", "-q", agents / ".claude/worktrees/agent-a1b2")
    edit(agents / ".claude/worktrees/agent-a1b2")
    edit(home / "layout/main")
    assert names(store) == ["agents", "layout", "outer"]


def test_undoing_a_merge_gives_each_folder_its_project_back(home, at, shop, store):
    at(blog := repository(home / "blog")).save("blog", current_focus="Posts")
    for name in ("storefront", "blog"):
        store.merge("blog", "storefront")
        assert at(blog).folder_project() == "storefront"
        store.restore(name, "~1")
        assert (at(blog).folder_project(), at(shop).folder_project()) == ("blog", "storefront")


def test_a_repository_that_lacks_a_projects_commits_does_not_get_it_by_its_name(home, at):
    at(repository(home / "acme/api")).save("api", rules=["Acme's"])
    (home / "acme").rename(home / "archive")
    (here := at(repository(home / "bolt/api"))).save("api", current_focus="Bolt")
    assert (here.load().name, here.load().rules) == ("api (bolt)", [])
    assert at(home / "archive/api").folder_project() == "api"
    with pytest.raises(BadInput, match="another folder's project"):
        here.restore("api", "~1")


def test_a_plain_folder_keeps_its_project_as_a_repository_but_a_clone_does_not_inherit_it(home, at, shop):
    for name in ("novel", "download"):
        at(home / name).save(f"the {name}")
        shutil.rmtree(home / name)
    git(home, "clone", "-q", shop, "download")
    assert [at(each).folder_project() for each in (repository(home / "novel"), home / "download")] == [
        "the novel",
        None,
    ]


def test_a_new_project_is_linked_to_the_package_or_the_repository_whose_name_it_has(home, at):
    mono, below = repository(home / "code/mono"), repository(home / "code/two")
    for name in ("web", "jobs"):
        at(mono / name / "src").save(name, current_focus=name)
    at(home / "code").save("two", current_focus="From above")
    folders = (mono / "web", mono / "jobs", mono, below, home / "code")
    assert [at(each).folder_project() for each in folders] == ["web", "jobs", None, "two", None]


def test_a_models_slip_of_a_name_loses_nothing(home, at, edit, shop):
    git(shop, "worktree", "add", "-q", home / "storefront-refunds")
    assert at(shop).save("store-front", facts=["f"]).name == "storefront"
    assert at(home / "storefront-refunds").save("storefront-refunds", current_focus="Refunds").name == "storefront"
    edit(webapp := repository(home / "webapp"))
    at(webapp).save("customer-portal", current_focus="The real work")
    assert 'It may be "customer-portal"' in at(webapp).resume()


def test_two_machines_that_name_one_repository_differently_are_told(home, machine, origin):
    stores = [machine(name, origin, folder=repository(home / name / "app", "git@example.com:me/app")) for name in "ab"]
    for store, name in zip(stores, ("storefront", "billing"), strict=True):
        store.save(name, current_focus=name)
    converge(*stores)
    assert all('"storefront" is linked to this repository too' in store.resume() for store in stores)
    stores[0].link("billing")
    assert "storefront" not in stores[0].resume()


def test_one_exclusion_is_taken_out_and_the_others_stay(home):
    for name in "ab":
        cli("config", "exclude", home / name)
    assert cli("config", "exclude", "~/a", "--unset").strip() == str(home / "b")
    assert "not in the list" in cli("config", "exclude", "~/a", "--unset", code=1)
