import shutil
import subprocess
import sys
from functools import partial

import pytest
from distributed import Client, LocalCluster

import estampage

find_joins = partial(estampage.find_joins, pictures_only=True)


def scores(results):
    return [(join.a.fragment, join.b.fragment, join.score) for join in results.best(1000)]


@pytest.mark.filterwarnings("ignore")
def test_a_cluster_that_loses_a_worker_gives_the_same_result(searched):
    local = scores(find_joins(searched))
    shutil.rmtree(searched.cache.folder / "entries")
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        command = [sys.executable, "-m", "dask", "worker", cluster.scheduler_address, "--host", "127.0.0.1"]
        options = ["--nthreads", "1", "--no-nanny", "--no-dashboard"]
        workers = [subprocess.Popen(command + options, stderr=subprocess.DEVNULL) for _ in range(2)]

        def kill_one(stage, done, total):
            if stage == "Searching" and workers[0].poll() is None:
                workers[0].kill()

        try:
            client.wait_for_workers(2, timeout=120)
            results = find_joins(searched, scheduler=cluster.scheduler_address, progress=kill_one)
            assert workers[0].poll() is not None
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert results.searched == results.pieces
    assert scores(results) == local
