#pragma once

#include "formats/column/aggregate/values.h"

namespace parts {

/// How a state that collects values stores each one.
struct ElementForm {
    enum Kind : uint8_t {
        number,     ///< Its bytes.
        contiguous, ///< A varint length, then `contiguous_bytes`.
        flat,       ///< A varint length, then the form of `write_flat`.
    };

    /// An element without its length, valid until this thread's next call of either function.
    [[nodiscard]] std::string_view of_row(const Column& column, size_t row) const;
    std::string_view read(ByteReader& in) const;

    void skip(ByteReader& in, uint64_t count) const;
    void write(std::string_view element, Bytes& out) const;
    void write_row_binary(std::string_view element, Bytes& out) const;

    TypePtr type;
    Kind kind;
};

} // namespace parts
