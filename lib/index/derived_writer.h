#pragma once

#include "formats/column/column.h"

#include <functional>

namespace parts {

class PartFiles;
struct Part;
struct PartLayout;
struct TableSettings;

/// Where some consecutive rows lie in a part.
struct WindowPlace {
    uint64_t first_row = 0;
    size_t earlier_granules = 0;              ///< How many start before it.
    std::span<const uint32_t> granule_starts; ///< Those of its rows that start one.
};

/// The new part that files are for.
struct DerivedOutput {
    const PartLayout& layout;
    const TableSettings& settings;
    /// Parts whose server must be able to read the files.
    std::span<const Part* const> like;
};

/// Writes files that follow from a part's rows, such as an index, from windows of those rows.
class DerivedWriter {
public:
    /// What is left of a window's work. These run one at a time, in the order of the windows.
    using Commit = std::function<void()>;

    virtual ~DerivedWriter() = default;

    /// What it reads of each window, which has at least one row. With none, it needs no windows.
    [[nodiscard]] virtual const std::vector<NameAndType>& columns() const = 0;
    /// Whether preparing a window takes less time than handing it to another thread.
    [[nodiscard]] virtual bool is_quick() const { return false; }
    /// Whether the rows of a window may come in any order.
    [[nodiscard]] virtual bool ignores_order() const { return false; }
    /// Does most of the work. Threads call it at once, for windows in any order. The result refers to neither argument.
    [[nodiscard]] virtual Commit prepare(const Block& window, const WindowPlace& place) = 0;
    /// Gives a notice if the files turned out not to be computable, and are left out.
    virtual std::optional<std::string> finish() = 0;
};

using DerivedWriters = std::vector<std::shared_ptr<DerivedWriter>>;
/// Starts writers in the directory of a new part. Each reads as few columns as it can, and they may finish in any
/// order.
using WriterFactory = std::function<DerivedWriters(PartFiles&)>;

/// Whether the layout is one that only servers from 26.3 on write.
bool is_of_recent_server(const PartLayout& layout);
/// The names in a setting's list.
std::vector<std::string> listed_names(std::string_view list);

} // namespace parts
