"""What the shortest-paths example makes of a NaN."""

import numpy as np
import scipy.sparse as sp
from examples.test_example_programs import dense_result, run
from samples import mtx


def test_a_weight_that_is_nan_matters_only_on_the_only_way(daemon):
    graph = np.array([[0, 1, np.nan], [0, 0, 2], [0, 0, 0]])
    assert list(dense_result(daemon, "shortest_paths", graph, np.inf, arg1=0)) == [0, 1, 3]
    graph[1, 2] = 0
    run(daemon, "shortest_paths", mtx(sp.csr_matrix(graph)), arg1=0).problem(422, "NaN")
