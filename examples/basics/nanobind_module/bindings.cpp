#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <algorithm>

#include "life.h"

namespace nb = nanobind;

using Board = nb::ndarray<bool, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

NB_MODULE(game_of_life, m) {
  m.def(
      "play",
      [](const Board& board, unsigned generations) {
        if (board.size() > (1 << 29)) throw nb::value_error("a board has at most 2^29 cells");
        const auto cells =
            play_life({board.data(), board.data() + board.size()}, static_cast<int>(board.shape(0)),
                      static_cast<int>(board.shape(1)), generations);
        std::copy(cells.begin(), cells.end(), board.data());
      },
      // A converted board would be a copy, and the result would be lost with it.
      nb::arg("board").noconvert(), nb::arg("generations"), "Advances a Boolean array in place.");
}
