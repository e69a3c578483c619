import pytest


@pytest.fixture(params=["bare, at one moment", "named, over months", "by role, in a day"])
def style(request):
    return request.param
