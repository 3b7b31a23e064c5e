#include "lib/index/kinds/text/text_condition.h"

#include "formats/base/quoting.h"
#include "lib/index/kinds/text/stored_text.h"
#include "lib/index/kinds/text/text_search.h"

#include <algorithm>
#include <map>

// To choose marks, ClickHouse reads the rows of a token only if they are in one segment. Of any other token it knows
// just the first row and the last.

namespace parts {
namespace {

/// text_index_like_max_postings_to_read: past this many matching tokens with rows outside the dictionary, scans give
/// up.
constexpr size_t max_scanned_postings = 50;

bool is_scan(const TextSearch& search) {
    return search.mode == TextSearch::Mode::substring || search.mode == TextSearch::Mode::substring_any_case;
}

bool scan_finds(const TextSearch& search, std::string_view token) {
    const std::string& word = search.tokens.front();
    if (search.mode == TextSearch::Mode::substring)
        return token.find(word) != token.npos;
    for (size_t at = 0; at + word.size() <= token.size(); ++at)
        if (equal_ignoring_case(token.substr(at, word.size()), word))
            return true;
    return false;
}

/// Finds the marks of one part in which searches may succeed.
class TextMarks {
public:
    TextMarks(const SkipSearch& search, const SkipIndexDefinition& index)
        : part_(search.part), ranges_(search.ranges), stored_(search.part, index) {}

    /// False if the scans among `searches`, which are all of a filter's, give up.
    bool scan(const std::vector<const TextSearch*>& searches) {
        size_t postings = 0;
        stored_.scan([&](std::string_view token, const TokenEntry& entry) {
            if (std::ranges::any_of(searches, [&](const TextSearch* search) { return scan_finds(*search, token); })) {
                postings += entry.segments.empty() ? 0 : 1;
                for (const TextSearch* search : searches)
                    if (scan_finds(*search, token))
                        note_any(entry, scanned_.try_emplace(search, part_.granule_count()).first->second);
            }
            return postings <= max_scanned_postings;
        });
        return postings <= max_scanned_postings;
    }

    /// Sets the entries of `possible` for the marks that the search finds. A scan has been made already.
    void mark(const TextSearch& search, std::vector<bool>& possible) {
        Found found(part_.granule_count());
        if (is_scan(search)) {
            if (const auto known = scanned_.find(&search); known != scanned_.end())
                found = known->second;
        } else if (search.mode == TextSearch::Mode::all_tokens) {
            find_all(search.tokens, found);
        } else {
            for (const std::string& token : search.tokens)
                if (const std::optional<TokenEntry> entry = stored_.find(token))
                    note_any(*entry, found);
        }
        for (size_t mark = found.span.begin; mark < found.span.end; ++mark)
            possible[mark] = possible[mark] || !found.knows_rows || found.has_row[mark];
    }

private:
    struct Found {
        explicit Found(size_t marks) : has_row(marks) {}
        MarkRange span;
        bool knows_rows = true;
        std::vector<bool> has_row;
    };

    [[nodiscard]] size_t mark_of(uint64_t row) const {
        return std::ranges::upper_bound(part_.granule_starts, row) - part_.granule_starts.begin() - 1;
    }
    static std::pair<uint64_t, uint64_t> row_span(const TokenEntry& entry) {
        if (entry.segments.empty())
            return {entry.embedded_rows[0], entry.embedded_rows.back()};
        return {entry.segments[0].first_row, entry.segments.back().last_row};
    }
    /// From the first to the last mark that is still to be judged and has some of these rows.
    [[nodiscard]] MarkRange marks_between(uint64_t first_row, uint64_t last_row) const {
        const MarkRange all{mark_of(first_row), mark_of(last_row) + 1};
        const auto begin = std::ranges::upper_bound(ranges_, all.begin, {}, &MarkRange::end);
        const auto end = std::ranges::lower_bound(ranges_, all.end, {}, &MarkRange::begin);
        if (first_row > last_row || begin >= end)
            return {};
        return {std::max(all.begin, begin->begin), std::min(all.end, std::prev(end)->end)};
    }
    void note_rows(Postings rows, Found& found) const {
        while (!rows.empty()) {
            const size_t mark = mark_of(rows.front());
            found.has_row[mark] = true;
            rows = {std::ranges::lower_bound(rows, part_.granule_starts[mark + 1]), rows.end()};
        }
    }

    void note_any(const TokenEntry& entry, Found& found) {
        const auto [first, last] = row_span(entry);
        const MarkRange span = marks_between(first, last);
        if (span.begin == span.end)
            return;
        found.span = {found.span.end == 0 ? span.begin : std::min(found.span.begin, span.begin),
                      std::max(found.span.end, span.end)};
        if (entry.segments.size() > 1)
            found.knows_rows = false;
        else
            stored_.read_rows(entry, [&](Postings rows) { note_rows(rows, found); });
    }

    void find_all(const std::vector<std::string>& tokens, Found& found) {
        uint64_t first_row = 0, last_row = part_.rows - 1;
        std::optional<std::vector<uint32_t>> common;
        for (const std::string& token : tokens) {
            const std::optional<TokenEntry> entry = stored_.find(token);
            if (!entry)
                return;
            first_row = std::max(first_row, row_span(*entry).first);
            last_row = std::min(last_row, row_span(*entry).second);
            if (entry->segments.size() <= 1)
                common = rows_among(*entry, common);
        }
        found.span = marks_between(first_row, last_row);
        found.knows_rows = common.has_value();
        if (common)
            note_rows(*common, found);
    }

    std::vector<uint32_t> rows_among(const TokenEntry& entry, const std::optional<std::vector<uint32_t>>& among) {
        std::vector<uint32_t> kept;
        stored_.read_rows(entry, [&](Postings rows) {
            if (among)
                std::set_intersection(rows.begin(), rows.end(), std::ranges::lower_bound(*among, rows.front()),
                                      among->end(), std::back_inserter(kept));
            else
                kept.insert(kept.end(), rows.begin(), rows.end());
        });
        return kept;
    }

    const Part& part_;
    const MarkRanges& ranges_;
    StoredText stored_;
    std::map<const TextSearch*, Found> scanned_;
};

class TextJudge final : public MarkJudge {
public:
    TextJudge(const SkipCondition& condition, const std::vector<TextSearches>& leaves, const SkipSearch& search)
        : condition_(condition), possible_(leaves.size()) {
        TextMarks marks(search, condition.index());
        std::vector<const TextSearch*> scans;
        for (const TextSearches& searches : leaves)
            if (searches && searches->size() == 1 && is_scan(searches->front()))
                scans.push_back(searches->data());
        const bool has_scanned = scans.empty() || marks.scan(scans);
        for (size_t leaf = 0; leaf < leaves.size(); ++leaf) {
            if (!leaves[leaf] || (!has_scanned && std::ranges::any_of(*leaves[leaf], is_scan)))
                continue;
            possible_[leaf].resize(search.part.granule_count());
            for (const TextSearch& one : *leaves[leaf])
                marks.mark(one, possible_[leaf]);
        }
    }

    [[nodiscard]] size_t span() const override { return 1; }
    bool may_match(size_t mark, std::vector<bool>& leaves) override {
        for (size_t leaf = 0; leaf < leaves.size(); ++leaf)
            leaves[leaf] = possible_[leaf].empty() || possible_[leaf][mark];
        return condition_.may_hold(leaves);
    }

private:
    const SkipCondition& condition_;
    std::vector<std::vector<bool>> possible_; ///< For each leaf and mark; empty for a leaf that may hold anywhere.
};

class TextCondition final : public SkipCondition {
public:
    TextCondition(const Filter& filter, const SkipIndexDefinition& index, std::vector<TextSearches> leaves,
                  bool is_read_directly)
        : SkipCondition(filter, index), leaves_(std::move(leaves)), is_read_directly_(is_read_directly) {}

    [[nodiscard]] bool knows_leaf(size_t leaf) const override { return leaves_[leaf].has_value(); }
    [[nodiscard]] bool is_read_directly() const override { return is_read_directly_; }

    [[nodiscard]] std::unique_ptr<MarkJudge> open(const SkipSearch& search) const override {
        return std::make_unique<TextJudge>(*this, leaves_, search);
    }

private:
    std::vector<TextSearches> leaves_;
    bool is_read_directly_;
};

/// Whether the index answers the test, or gives a hint for it, row by row. See processAndOptimizeTextIndexFunctions.
bool has_direct_read(const Expr& test, const TextSearches& searches) {
    const bool only_prunes = test.function == "in" || test.function == "match" || test.function == "hasTokenOrNull" ||
                             test.function.starts_with("multi");
    return searches && searches->size() == 1 && !searches->front().tokens.empty() && !only_prunes;
}

} // namespace

std::unique_ptr<SkipCondition> make_text_condition(const TextAnalyzer& analyzer, const Filter& filter,
                                                   const SkipIndexDefinition& index) {
    const ExprPtr& indexed = index.key.expressions[0];
    std::vector<TextSearches> leaves;
    bool is_read_directly = false;
    for (const Filter::Leaf& leaf : filter.leaves()) {
        const TextSearches searches = text_searches(*leaf.expression, indexed, analyzer, filter.scope());
        is_read_directly |= has_direct_read(*leaf.expression, searches);
        leaves.push_back(leaf.negated ? std::nullopt : searches);
        if (!searches && indexed->function.starts_with("JSONAll") && share_a_column(*indexed, *leaf.expression))
            filter.inexact().add("what the text index " + index.name + " makes of a JSON path is not modelled");
    }
    if (seems_false(filter) || std::ranges::none_of(leaves, &TextSearches::has_value))
        return nullptr;
    return std::make_unique<TextCondition>(filter, index, std::move(leaves), is_read_directly);
}

} // namespace parts
