"""What cannot be answered is explained, in the page's own words."""

import pytest


@pytest.mark.parametrize(
    "typed, message",
    [
        ("name.1=Spark", "Setting 1 needs both ends of its range."),
        ("name.1=Spark&from.1=10", "Setting 1 needs both ends of its range."),
        ("from.1=10&to.1=10", "Setting 1 needs a name."),
        ("name.1=Spark&from.1=1&to.1=2&name.2=spark&from.2=3&to.2=4", "Two settings have the same name."),
    ],
)
def test_a_plan_drops_no_setting(page, typed, message):
    page.go(f"#/plan?curve.speed_rpm=1000+4000&curve.torque_nm=150+200&settings=2&{typed}")
    page.shows(message, ".answer")


def test_a_plan_holds_a_setting_whose_ends_are_equal(page):
    page.go("#/plan?curve.speed_rpm=1000+4000&curve.torque_nm=150+200&settings=1&name.1=Cam&from.1=7&to.1=7")
    column = page.rows("thead")[0].index("Cam")
    assert {row[column] for row in page.rows()} == {"7"}


@pytest.mark.parametrize(
    "view, message",
    [
        ("trade-off?mode.speed_rpm=2000&mode.bmep_bar=40", "within the measured region"),
        ("trade-off?mode.speed_rpm=2000&mode.bmep_bar=8&limit.to.soot_g_kwh=1e-5", "misses soot by"),
        ("optimum?mode.speed_rpm=1500+2500&mode.bmep_bar=8&mode.weight=1&total.nox_g_kwh=0.1", "misses NOx"),
        ("optimum?limit.from.nox_g_kwh=5&limit.to.nox_g_kwh=2", "give the lower end first"),
    ],
)
def test_a_limit_that_cannot_be_met_is_said_once(page, diesel_model, view, message):
    page.go(f"#/models/{diesel_model['id']}/{view}")
    page.shows(message, ".answer")
    assert page.text(".answer").count(message) == 1


@pytest.mark.parametrize(
    "view, message",
    [
        ("files?count.x=1", "The number of columns must be a whole number"),
        ("files?spacing=best&count.x=100", "Lower the number of columns and the number of rows."),
        ("files?spacing=own&values.speed_rpm=3000+2000", "The columns’ breakpoints must rise"),
        ("uncertainty?next.from.speed_rpm=9000", "meets the ranges and the fixed values."),
        ("optimum?mode.weight=0", "The list of operating points needs"),
    ],
)
def test_a_refusal_names_no_member_of_the_request(page, diesel_model, view, message):
    page.allow(422)
    page.go(f"#/models/{diesel_model['id']}/{view}")
    page.shows(message, ".notice.error")
    assert '"' not in page.text(".notice.error")
