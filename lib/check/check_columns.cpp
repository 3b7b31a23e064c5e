#include "formats/base/quoting.h"
#include "formats/part/column_reader.h"
#include "lib/check/part_checks.h"

#include <fmt/core.h>

#include <algorithm>

namespace parts {
namespace {

/// Streams of these types may start with a prefix, which their first mark steps over.
bool may_have_prefix(const Type& type) {
    return std::ranges::any_of(
        std::array{TypeId::LowCardinality, TypeId::Map, TypeId::Variant, TypeId::Dynamic, TypeId::JSON},
        [&](TypeId id) { return contains_type(type, id); });
}

/// What reading a stream from its start does not use: the number of marks, their row counts, and the first mark.
void verify_stream_marks(const Part& part, const std::string& stem, bool has_prefix) {
    const Marks marks = part.read_marks(stem);
    const auto wrong = [&](std::string cause) {
        return Error::damaged(std::move(cause)).in(part.path_of(stem + part.mark_format.extension()));
    };
    // Mutations of old servers could leave the final mark out of some columns, and count the last granule as full.
    if (marks.size() != part.granule_count() && marks.size() != part.granule_count() + 1)
        throw wrong(fmt::format("it has {} marks, but the part has {}", marks.size(), part.mark_count()));
    for (size_t mark = 0; part.mark_format.has_row_counts() && mark < part.granule_count(); ++mark) {
        const bool is_last = mark + 1 == part.granule_count();
        if (is_last ? marks.rows(mark) < part.granule_rows(mark) : marks.rows(mark) != part.granule_rows(mark))
            throw wrong(fmt::format("mark {} counts {} rows, but the first column's counts {}", mark, marks.rows(mark),
                                    part.granule_rows(mark)));
    }
    if (part.rows != 0 && !has_prefix && marks.position(0) != Position{})
        throw wrong("mark 0 does not point at the start of the stream");
}

/// The reader holds each column's first substream against its mark. This covers the marks of the others.
void verify_compact_marks(const Part& part) {
    const auto compact = part.compact_data();
    Position last;
    for (size_t mark = 0; mark < part.granule_count(); ++mark) {
        for (size_t slot = 0; slot < compact->marks.slots(); ++slot) {
            const Position next = compact->marks.position(mark, slot);
            if (std::tie(next.block, next.offset) < std::tie(last.block, last.offset) || next.block > compact->data.end)
                throw Error::damaged(fmt::format("the positions of mark {} are out of order", mark))
                    .in(part.path_of("data" + part.mark_format.extension()));
            last = next;
        }
    }
}

struct ColumnVerdict {
    std::optional<Error> unreadable;
    std::vector<Error> wrong_marks;
};

template <class Action>
bool marks_hold(ColumnVerdict& verdict, Action action) {
    try {
        action();
        return true;
    } catch (const Error& error) {
        if (!MarkFormat::of_file(error.file))
            throw;
        verdict.wrong_marks.push_back(error);
        return false;
    }
}

ColumnVerdict decode_column(const Part& part, size_t column) {
    constexpr uint64_t most_rows_at_once = uint64_t{1} << 16;
    const NameAndType& stored = (*part.columns)[column];
    ColumnVerdict verdict;
    try {
        const auto reader = ColumnReader::open(part, column);
        Column values(stored.type);
        bool follow_marks = !part.granules_guessed;
        for (size_t granule = 0; granule < part.granule_count(); ++granule) {
            follow_marks = follow_marks && marks_hold(verdict, [&] { reader->verify_marks(granule); });
            for (uint64_t left = part.granule_rows(granule); left != 0; left -= values.size()) {
                values.clear();
                reader->read(part.is_compact() ? left : std::min(left, most_rows_at_once), values);
            }
        }
        reader->verify_end();
        for (const std::string& file : part.is_compact() ? std::vector<std::string>() : reader->files())
            marks_hold(verdict, [&] {
                verify_stream_marks(part, file.substr(0, file.rfind('.')), may_have_prefix(*stored.type));
            });
    } catch (Error& error) {
        if (error.kind != ErrorKind::damaged)
            error.file.clear();
        error.cause = "column " + quote_name_if_needed(stored.name) + ": " + error.cause;
        verdict.unreadable = error;
    }
    return verdict;
}

} // namespace

bool check_columns(const Part& part, FindingLog& log) {
    std::vector<ColumnVerdict> verdicts(part.columns->size());
    for_each_piece(part, verdicts.size(), [&](size_t column) {
        if (part.columns->refusal(column) == nullptr)
            verdicts[column] = decode_column(part, column);
    });
    bool all_read = true;
    for (const ColumnVerdict& verdict : verdicts) {
        if (verdict.unreadable) {
            log.add(FindingKind::broken_file, *verdict.unreadable);
            all_read = all_read && verdict.unreadable->kind != ErrorKind::damaged;
        }
        for (const Error& error : verdict.wrong_marks)
            log.add(FindingKind::wrong_marks, error);
    }
    if (part.is_compact())
        log.attempt(FindingKind::wrong_marks, [&] { verify_compact_marks(part); });
    if (part.granules_guessed)
        log.not_checked("marks without row counts, which need the table's index_granularity", "give --schema");
    return all_read;
}

} // namespace parts
