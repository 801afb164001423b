import pytest
from playwright.sync_api import expect


@pytest.mark.main_browser_test
def test_times_are_in_the_viewers_zone(rig, page):
    rig.add("load", cron="0 20 * * *")
    rig.live("1d")
    page.goto("/runs")
    expect(page.locator("#runs time")).to_have_text("Tue 5 Jan 05:00:00")
    expect(page.locator("footer")).to_contain_text("Asia/Tokyo")
