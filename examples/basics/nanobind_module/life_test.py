import numpy as np

import game_of_life


def test_glider_moves_one_cell_in_four_generations_and_wraps():
    board = np.zeros((17, 23), dtype=bool)
    board[:3, :3] = [[0, 1, 0], [0, 0, 1], [1, 1, 1]]
    expected = np.roll(board, (25, 25), axis=(0, 1))
    game_of_life.play(board, generations=100)
    np.testing.assert_array_equal(board, expected)
