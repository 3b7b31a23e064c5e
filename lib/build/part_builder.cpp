#include "lib/build/part_builder.h"

#include "formats/base/invariant.h"
#include "formats/base/workers.h"
#include "lib/build/write_granules.h"
#include "lib/rows/merge/pipeline.h"

namespace parts {

PartBuilder::PartBuilder(PartRecipe recipe, std::string directory, DynamicStructures* structures)
    : recipe_(std::move(recipe)), structures_(structures != nullptr ? structures : &own_structures_),
      files_(std::move(directory), recipe_.layout), writer_(files_, recipe_.columns),
      granules_(recipe_.table, recipe_.granules) {
    if (structures == nullptr)
        collect_source_structures(recipe_.origins, recipe_.columns, own_structures_);
    std::vector<NameAndType> listed;
    for (const OutputColumn& column : recipe_.columns)
        listed.push_back({column.name, column.type});
    const ColumnList stored(std::move(listed));
    for (std::unique_ptr<PartSink>& sink : make_sinks(recipe_, files_))
        sinks_.emplace_back(std::move(sink), recipe_.table, stored, recipe_.name.min_block);
}

void PartBuilder::open_columns() {
    if (std::exchange(has_columns_, true))
        return;
    columns_.resize(recipe_.columns.size());
    parallel_for(columns_.size(), [&](size_t i) { columns_[i] = writer_.open_column(i, structures_); });
}

std::vector<uint32_t> PartBuilder::place(const Block& block) {
    assert_invariant(block.columns.size() >= recipe_.columns.size(), "a block has the part's columns");
    for (size_t i = 0; i < recipe_.columns.size(); ++i)
        assert_invariant(block.columns[i]->size() == block.rows, "a block's columns are equally long");
    recipe_.advance(0);
    return granules_.add(block,
                         static_cast<double>(byte_size(block)) / static_cast<double>(std::max<size_t>(block.rows, 1)));
}

void PartBuilder::consume(size_t consumer, const Block& block, std::span<const uint32_t> granule_starts) {
    if (consumer < sinks_.size())
        return sinks_[consumer].add(block, granule_starts);
    const size_t column = consumer - sinks_.size();
    write_granules(*columns_[column], *block.columns[column], nullptr, block.rows, granule_starts);
}

void PartBuilder::write(const Block& block) {
    open_columns();
    const std::vector<uint32_t> starts = place(block);
    parallel_for(sinks_.size() + columns_.size(), [&](size_t consumer) { consume(consumer, block, starts); });
}

void PartBuilder::write(RowSource& rows) {
    open_columns();
    const auto next_window = [&]() -> std::unique_ptr<Window> {
        std::optional<Block> block = rows.next();
        return block ? std::make_unique<Window>(Window{.merging = std::move(*block)}) : nullptr;
    };
    run_pipeline({.cut = next_window,
                  .place = [&](Window& window) { window.granule_starts = place(window.merging); },
                  .consumers = sinks_.size() + columns_.size(),
                  .consume = [&](size_t consumer,
                                 Window& window) { consume(consumer, window.merging, window.granule_starts); }});
}

void PartBuilder::write_columns(const std::function<void(const PartOutput&)>& write_all) {
    assert_invariant(!std::exchange(has_columns_, true), "a part's rows come in one way only");
    write_all({.writer = writer_,
               .structures = *structures_,
               .granules = granules_,
               .sinks = sinks_,
               .directory = files_.directory()});
    sinks_.clear();
}

Part PartBuilder::finish() {
    open_columns();
    parallel_for(columns_.size(), [&](size_t i) { std::exchange(columns_[i], nullptr)->finish(); });
    parallel_for(sinks_.size(), [&](size_t i) { sinks_[i].finish(); });
    Part part = granules_.finish(writer_);
    part.name = recipe_.name;
    part.checksums = files_.finish();
    return part;
}

} // namespace parts
