#pragma once

#include "lib/schema/definition.h"

namespace parts {

/// Makes files of a new part from its rows, as they pass on their way to the column files.
/// One thread at a time uses a sink, and the sinks of a part run side by side.
class PartSink {
public:
    virtual ~PartSink() = default;

    /// Any of the table's stored or hidden columns, whether or not the part stores them.
    [[nodiscard]] virtual std::vector<NameAndType> columns() const = 0;
    /// Whether the rows of one call of `add` may come in any order.
    [[nodiscard]] virtual bool ignores_order() const { return false; }
    /// The next rows, at least one. They need not be whole granules: `granule_starts` are those that open one.
    virtual void add(const Block& rows, std::span<const uint32_t> granule_starts) = 0;
    /// Called once, also for a part without rows.
    virtual void finish() = 0;
};

using Sinks = std::vector<std::unique_ptr<PartSink>>;

} // namespace parts
