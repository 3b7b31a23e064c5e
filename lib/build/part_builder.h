#pragma once

#include "formats/column/dynamic/dynamic_structures.h"
#include "lib/build/granule_planner.h"
#include "lib/build/part_recipe.h"
#include "lib/build/sink_feed.h"
#include "lib/rows/row_source.h"

namespace parts {

/// What a PartBuilder lends to a caller that writes the columns itself.
struct PartOutput {
    PartWriter& writer;
    DynamicStructures& structures;
    GranulePlanner& granules;
    std::span<SinkFeed> sinks;
    std::string directory;
};

/// Writes one part, from its columns to its checksums. Every new part is made here. The rows pass once, in key
/// order, and feed the column files and the recipe's sinks; nothing is read back.
class PartBuilder {
public:
    /// `directory` exists and is empty. `structures`, if given, outlives the builder and stands in for what the
    /// recipe's origins would suggest.
    PartBuilder(PartRecipe recipe, std::string directory, DynamicStructures* structures = nullptr);

    // The rows come in one of these three ways. Blocks have the recipe's columns, in its order.
    /// The next rows.
    void write(const Block& block);
    /// All rows. The source works beside the writing, on any thread.
    void write(RowSource& rows);
    /// All rows, in any order of columns, as a merge needs. `write_all` finishes every column and every sink.
    void write_columns(const std::function<void(const PartOutput&)>& write_all);

    /// The part's files, to which the caller may add, also while rows are being written.
    PartFiles& files() { return files_; }
    /// Completes the columns and the sinks, and writes checksums.txt. Returns the part, ready for reading.
    Part finish();

    [[nodiscard]] const PartRecipe& recipe() const { return recipe_; }
    [[nodiscard]] uint64_t rows() const { return granules_.rows(); }
    DynamicStructures& structures() { return *structures_; }
    [[nodiscard]] std::span<const SinkFeed> sinks() const { return sinks_; }

private:
    void open_columns();
    std::vector<uint32_t> place(const Block& block);
    void consume(size_t consumer, const Block& block, std::span<const uint32_t> granule_starts);

    PartRecipe recipe_;
    DynamicStructures own_structures_;
    DynamicStructures* structures_;
    PartFiles files_;
    PartWriter writer_;
    GranulePlanner granules_;
    std::vector<SinkFeed> sinks_;                        ///< Those that are not finished.
    std::vector<std::unique_ptr<ColumnWriter>> columns_; ///< Unless the caller writes them.
    bool has_columns_ = false;
};

} // namespace parts
