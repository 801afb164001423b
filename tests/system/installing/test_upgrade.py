"""From the last release, which bob has, to the working tree."""

from system.steps import (
    HELD,
    findings,
    install_with_lingering,
    let_finish,
    output,
    start,
    wait_until_started,
)


def advice_to_install(shell):
    return [
        each for each in findings(shell, "service") if "service install" in (each["mend"] or "")
    ]


def test_an_upgrade_spares_a_running_job_and_keeps_the_old_unit_working(guest):
    with guest.log_in("bob") as bob:
        install_with_lingering(bob)
        start(bob, "old", HELD)
        wait_until_started(bob, "old")
        release = bob.json("cronwise status")["daemon"]["version"]

        bob("pipx install --force /wheels/current/*.whl")
        bob("systemctl --user restart cronwise")
        assert bob.json("cronwise status")["daemon"]["version"] != release
        start(bob, "new", HELD)
        wait_until_started(bob, "new")
        assert advice_to_install(bob)

        bob("cronwise service install")
        assert not advice_to_install(bob)
        for name in ("old", "new"):
            assert let_finish(bob, name)["exit_code"] == 7
            assert output(bob, name) == "before\nafter"
        bob("cronwise service uninstall")
