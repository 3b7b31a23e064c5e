#include "formats/column/dynamic/json_entries.h"

#include "formats/column/distribute.h"

#include <algorithm>

namespace parts {

void JsonEntries::start(const TypePtr& target) {
    constexpr size_t max_remembered_paths = 4096;
    entries_ = {};
    values_ = Column(values_.type);
    if (target != target_ || paths_.size() > max_remembered_paths) {
        target_ = target;
        paths_.clear();
        places_.clear();
        ranks_.clear();
    }
}

uint32_t JsonEntries::number(std::string_view path) {
    const uint32_t number = paths_.insert(path);
    if (number == places_.size())
        places_.push_back(target_ ? as_split_json(*target_).place_of(path) : SplitJson::in_shared_data);
    return number;
}

void JsonEntries::append_own(size_t start, Column& target) const {
    for (size_t i = 0; i < entries_.size(); ++i) {
        const uint32_t place = places_[entries_[i].path];
        if (place == SplitJson::in_shared_data || place == SplitJson::in_other_group)
            continue;
        if (place < as_split_json(*target_).first_dynamic)
            throw Error::damaged("the shared data of a JSON column holds a typed path");
        set_split_dynamic(start + entries_[i].row, values_.bytes_at(i), target.children[place]);
    }
}

void JsonEntries::rank_paths() {
    Buffer<uint32_t> ascending = entry_range(0, paths_.size());
    std::ranges::sort(ascending, {}, [&](uint32_t path) { return paths_[path]; });
    ranks_.resize(ascending.size());
    for (uint32_t rank = 0; rank < ascending.size(); ++rank)
        ranks_[ascending[rank]] = rank;
}

void JsonEntries::append_shared(size_t rows, Column& shared) {
    Buffer<uint32_t> order = entry_range(0, entries_.size());
    const auto stays_out = [&](uint32_t i) { return places_[entries_[i].path] != SplitJson::in_shared_data; };
    order.resize(std::remove_if(order.begin(), order.end(), stays_out) - order.begin());
    if (order.empty())
        return shared.append_defaults(rows);
    if (ranks_.size() != paths_.size())
        rank_paths();
    Buffer<uint32_t> ends;
    order = distribute(order, ranks_.size(), ends, [&](uint32_t i) { return ranks_[entries_[i].path]; });
    order = distribute(order, rows, ends, [&](uint32_t i) { return entries_[i].row; });

    Buffer<uint32_t> paths(order.size());
    for (size_t i = 0; i < order.size(); ++i) {
        paths[i] = entries_[order[i]].path;
        if (i != 0 && paths[i] == paths[i - 1] && entries_[order[i]].row == entries_[order[i - 1]].row)
            throw Error::damaged("a JSON value holds the same path twice");
    }
    const uint64_t start = shared.offsets.back();
    for (const uint32_t end : ends)
        shared.offsets.push_back(start + end);
    append_keys(shared.children[0].children[0], paths_.column(), paths);
    shared.children[0].children[1].append_rows(values_, order);
}

} // namespace parts
