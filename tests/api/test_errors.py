import pytest

CODES = {404: "not_found", 405: "invalid_input", 422: "invalid_input"}


def assert_problem(reply, status, named):
    assert reply.status_code == status
    for_openai = {"error"} if reply.url.path in ("/v1/chat/completions", "/v1/models") else set()
    assert reply.json().keys() == {"code", "detail"} | for_openai
    assert reply.json()["code"] == CODES[status]
    assert named in reply.json()["detail"]


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "named"),
    [
        ("POST", "/events", {}, 422, "events: "),
        ("POST", "/events", None, 422, "body: "),
        ("POST", "/events", {"events": [{"text": "Fine"}, {"text": ""}]}, 422, "events.1.text: "),
        ("POST", "/events", {"events": [{"text": "Hi", "timestamp": 1}]}, 422, "events.0.timestamp: "),
        ("POST", "/events", {"events": [{"text": "Hi", "time": "soon"}]}, 422, "events.0.time: "),
        ("POST", "/events", {"events": [{"text": "Hi", "user": "ben"}]}, 422, "events.0.user: "),
        ("GET", "/events?cursor=nonsense", None, 422, "cursor: "),
        ("GET", "/events?cursor=%C3%A9", None, 422, "cursor: "),
        ("GET", "/events?limit=0", None, 422, "limit: "),
        ("GET", "/events?conversation=%00", None, 422, "conversation: "),
        ("GET", "/context?budget=-1", None, 422, "budget: "),
        (
            "GET",
            "/context?conversation=x",
            None,
            422,
            "conversation: is not a parameter",
        ),
        ("GET", "/context?user=ben", None, 422, "user: "),
        ("GET", "/events?id=1&conversation=x", None, 422, "id: "),
        ("PUT", "/events/none/pin", {"pinned": True, "until": "May"}, 422, "until: "),
        ("GET", "%00/context", None, 422, "user: "),
        ("GET", "%FF/context", None, 422, "user: "),
        ("POST", "/recall", {"query": "bees", "scope": "everything"}, 422, "scope: "),
        ("POST", "/compress", {"budget": 0}, 422, "budget: "),
        ("POST", "/rollback", {"version": 7}, 404, "no version 7"),
        ("GET", "/diff", None, 404, "no version yet"),
        ("GET", "/runs/none", None, 404, "no run"),
        ("PUT", "/events/none/pin", {"pinned": True}, 404, "no event"),
        ("DELETE", "/", None, 404, "Not Found"),
        ("DELETE", "/events/", None, 404, "Not Found"),
        ("GET", "/recall", None, 405, "Method Not Allowed"),
    ],
)
def test_a_bad_request_names_its_fault_and_stores_nothing(http, user, method, path, body, status, named):
    assert_problem(http.request(method, user + path, json=body), status, named)
    assert http.get(user).json()["events"] == 0


@pytest.mark.parametrize(
    ("content", "kind", "status", "named"),
    [
        (b'{"events": [', "application/json", 422, "not JSON, at character 12"),
        (b'{"events": []}', "application/x-www-form-urlencoded", 422, "Content-Type: application/json"),
        ('{"events": [{"text": "café"}]}'.encode("latin-1"), "application/json", 422, "UTF-8"),
    ],
)
def test_a_body_that_is_not_json_is_told_so(http, user, content, kind, status, named):
    assert_problem(http.post(f"{user}/events", content=content, headers={"Content-Type": kind}), status, named)


def test_every_route_refuses_a_query_parameter_that_it_does_not_take(http, user):
    http.post(f"{user}/events", json={"events": [{"text": "I keep bees."}]})
    listed = [
        (method, path) for path, methods in http.get("/openapi.json").json()["paths"].items() for method in methods
    ]
    assert ("delete", "/v1/users/{user}") in listed
    for method, path in [*listed, ("get", "/"), ("get", "/openapi.json"), ("post", "/mcp")]:
        address = path.replace("/v1/users/{user}", user).format(id="1", version=1)
        assert_problem(http.request(method, address, params={"colour": "red"}), 422, "colour: ")
    assert http.get(user).json()["events"] == 1
