import re
from pathlib import Path

import pytest

from cronwise.operations.access.tokens import LOGIN_LASTS, find_login, log_in, revoke_token

# From the weakest up.
HOLDERS = {
    "viewer": ("viewer", None),
    "operator": ("operator", None),
    "admin of a group": ("admin", "default"),
    "admin": ("admin", None),
}
OPEN = {"GET /healthz", "GET /login", "POST /login"}
# Any other GET is a viewer's. Any other method fails the test until it is listed here.
NEEDS = {
    "viewer": ["POST /logout", "POST /zone"],
    "operator": [
        f"POST {prefix}{path}"
        for prefix in ("", "/api/v1")
        for path in (
            *("/jobs/*/run", "/jobs/*/kill", "/jobs/*/pause", "/jobs/*/resume"),
            *("/runs/*/kill", "/runs/*/retry", "/runs/*/dismiss"),
        )
    ]
    + ["POST /api/v1/backfills", "POST /api/v1/backfills/*/cancel"]
    + ["GET /backfills/new", "GET /backfills/preview", "POST /backfills"]
    + ["POST /backfills/*/cancel", "POST /flows/resume"]
    + ["GET /jobs/*/run-for-slot", "POST /jobs/*/run-for-slot"],
    "admin of a group": ["POST /jobs/*/cancel", "POST /api/v1/jobs/*/cancel"],
    "admin": [
        *("GET /new", "POST /new", "GET /jobs/*/edit", "POST /jobs/*/edit", "POST /jobs/*/remove"),
        *("POST /api/v1/jobs", "PATCH /api/v1/jobs/*", "DELETE /api/v1/jobs/*"),
        "PATCH /api/v1/resources/*",
    ],
}


def every_route(rig):
    return [f"{method} {re.sub('{.*?}', '*', path)}" for method, path in rig.routes()]


def ask(client, route, **options):
    return client.request(*route.replace("*", "1").split(), **options)


def test_every_route_for_every_role(rig):
    routes = every_route(rig)
    needs = {route: "viewer" for route in routes if route.startswith("GET") and route not in OPEN}
    needs |= {route: holder for holder, own in NEEDS.items() for route in own}
    assert {*needs, *OPEN} == set(routes)

    for token in (None, "cw_wrong"):
        statuses = {route: ask(rig.client(token), route).status_code for route in routes}
        assert {route for route in routes if statuses[route] != 401} == OPEN
    for rank, (role, group) in enumerate(HOLDERS.values()):
        client = rig.client(rig.token(role, group))
        statuses = {route: ask(client, route).status_code for route in needs}
        refused = {route for route in needs if statuses[route] in (401, 403)}
        assert refused == {route for route in needs if list(HOLDERS).index(needs[route]) > rank}


def test_a_login_changes_nothing_without_its_own_form(rig):
    token = rig.token("admin")
    browser, other = rig.browser(token), rig.browser(token)
    foreign = [{"Origin": "http://localhost:81"}, {"Sec-Fetch-Site": "same-site"}]
    for route in every_route(rig):
        if not route.startswith("GET") and route not in OPEN:
            tries = [{}, {"data": {"csrf": other.csrf}}]
            tries += [{"data": {"csrf": browser.csrf}, "headers": each} for each in foreign]
            assert {ask(browser, route, **each).status_code for each in tries} == {403}, route
    assert rig.client().post("/login", data={"token": token}, headers=foreign[0]).status_code == 403
    own = {"data": {"csrf": browser.csrf}, "headers": {"Origin": "http://localhost"}}
    cookies = dict(browser.cookies)
    assert browser.post("/logout", **own).status_code == 303
    browser.cookies = cookies
    assert (browser.get("/").status_code, other.get("/").status_code) == (401, 200)


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_cookie_is_guarded_and_is_not_the_token(rig, scheme):
    token = rig.token("viewer")
    answer = rig.client(url=f"{scheme}://localhost").post("/login", data={"token": f" {token}\n"})
    cookie = answer.headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and token not in cookie
    assert ("Secure" in cookie) == (scheme == "https")


def test_logging_in_leads_back_to_our_own_pages_alone(rig):
    client, token = rig.client(), rig.token("viewer")
    turned = client.get("/jobs?search=a", headers={"Accept": "text/html"})
    assert turned.headers["location"] == "/login?next=%2Fjobs%3Fsearch%3Da"
    for place in ("/jobs?search=a", "//other.example", "/\\other.example", "http://other.example"):
        led = client.post("/login", data={"token": token, "next": place}).headers["location"]
        assert led == (place if place.startswith("/jobs") else "/")
    assert "not known" in client.post("/login", data={"token": "wrong"}).text


def test_only_our_own_names_are_answered_to(rig):
    hosts = {"localhost:1": 200, "[::1]:8642": 200, "192.0.2.7": 200, "CRON.example": 200}
    hosts |= {"other.example": 400, "localhost.other.example": 400, "127.0.0.1.example": 400}
    client = rig.client()
    assert {h: client.get("/login", headers={"Host": h}).status_code for h in hosts} == hosts


def test_every_answer_has_the_policy(rig):
    for path in ("/login", "/", "/api/v1/jobs", "/healthz"):
        policy = rig.client().get(path).headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy


@pytest.mark.sqlite_only
def test_secrets_are_not_stored_and_end_with_revocation_or_age(rig):
    token = rig.token("viewer")
    browser, client = rig.browser(token), rig.client(token)
    stored = b"".join(path.read_bytes() for path in Path(rig.home.data).glob("cronwise.db*"))
    assert b"viewer-all" in stored
    assert not any(secret.encode() in stored for secret in (token, *browser.cookies.values()))

    login = log_in(rig.space, rig.space.store.tokens.all()[0])
    assert find_login(rig.space, login)
    rig.now += LOGIN_LASTS
    assert find_login(rig.space, login) is None

    revoke_token(rig.space, "viewer-all")
    rig.token("viewer")
    assert (browser.get("/").status_code, client.get("/").status_code) == (401, 401)


def test_the_feed_refuses_more_jobs_than_its_limit(rig, monkeypatch):
    monkeypatch.setattr("cronwise.web.feeds._MOST_IN_A_CALENDAR", 1)
    client, feed = rig.client(), f"/calendar.ics?token={rig.token('viewer')}"
    rig.add("one", cron="0 9 * * *")
    assert client.get(feed).status_code == 200
    rig.add("two", cron="0 9 * * *")
    assert client.get(feed).status_code == 409


def test_only_the_feed_takes_a_token_in_its_url_and_only_a_viewer_s(rig):
    rig.add("job", cron="0 9 * * *")
    client, viewer, admin = rig.client(), rig.token("viewer"), rig.token("admin")
    assert "SUMMARY:job" in client.get(f"/calendar.ics?token={viewer}").text
    assert client.get(f"/calendar.ics?token={admin}").status_code == 401
    assert client.get(f"/api/v1/jobs?token={viewer}").status_code == 401


def test_an_operator_cannot_bring_back_a_cancelled_job(rig):
    rig.add("job", manual=True)
    admin, operator = (rig.client(rig.token(role)) for role in ("admin", "operator"))
    admin.post("/api/v1/jobs/job/cancel")
    assert operator.post("/api/v1/jobs/job/resume").status_code == 403
    assert admin.post("/api/v1/jobs/job/resume").json()["state"] == "active"
