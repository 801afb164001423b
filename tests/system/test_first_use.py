def test_a_job_runs_under_the_service(guest):
    ann = guest.log_in("ann")
    ann("cronwise add probe --every 2s -- touch ran")
    assert ann.json("cronwise service install")["state"] == "active"
    ann.wait_until("test -e ran")
