#pragma once

#include "formats/column/column.h"

// Building String columns of text, for loops that write through a plain pointer. Such a column has its
// `data` allocated even if all its rows are empty.

namespace parts {

/// Copies in whole words, so it reads and writes past the ends: both sides lie in Buffers. Returns the target's end.
inline char* copy_padded(char* to, const char* from, size_t size) {
    constexpr size_t stride = 32;
    static_assert(stride <= buffer_padding);
    std::memcpy(to, from, stride);
    for (size_t done = stride; done < size; done += stride)
        std::memcpy(to + done, from + done, stride);
    return to + size;
}

/// Copies rows [begin, end) of a column of texts.
inline char* copy_texts(char* to, const Column& texts, size_t begin, size_t end) {
    return copy_padded(to, texts.data.data() + texts.offsets[begin], texts.offsets[end] - texts.offsets[begin]);
}

/// Row i is what `write(i, at)` puts between `at` and the pointer that it returns. All rows together take at most
/// `most_bytes`, and a row may scribble on `buffer_padding` bytes after its end.
template <class Write>
Column write_texts(size_t rows, size_t most_bytes, Write write) {
    Column out(simple_type(TypeId::String));
    char* const first = out.data.extend(most_bytes);
    uint64_t* const ends = out.offsets.extend(rows);
    char* at = first;
    for (size_t row = 0; row < rows; ++row) {
        at = write(row, at);
        ends[row] = static_cast<uint64_t>(at - first);
    }
    out.data.resize(static_cast<size_t>(at - first));
    return out;
}

/// One piece of a row: fixed text, then a value's.
struct TextField {
    std::string lead;
    Column texts;
};

/// Each row is its fields in order, then `tail`.
Column join_texts(std::span<const TextField> fields, std::string_view tail, size_t rows);

} // namespace parts
