#pragma once

#include <cstdint>
#include <functional>
#include <span>

// Which of several equally frequent values topK keeps, and in what order it shows them, follows from the steps of
// the server's selection and sort. These two take the same steps: Floyd and Rivest's selection, then the
// pattern-defeating quicksort of LLVM's library.

namespace parts {

using Precedes = std::function<bool(uint32_t a, uint32_t b)>;

/// Puts the item of that rank in its place, with none before it that it precedes.
void select_like_server(std::span<uint32_t> items, size_t rank, const Precedes& precedes);
/// Puts the first `count` items in order.
void sort_first_like_server(std::span<uint32_t> items, size_t count, const Precedes& precedes);

} // namespace parts
