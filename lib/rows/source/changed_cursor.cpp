#include "lib/rows/source/changed_cursor.h"

#include "formats/base/quoting.h"
#include "lib/expr/value_text.h"
#include "lib/rows/row_source.h"
#include "lib/table/changes/patch_part.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace parts {
namespace {

constexpr size_t value_bytes_shown = 200;

class ChangedCursor final : public ColumnCursor {
public:
    ChangedCursor(const Part& part, std::string name, TypePtr type, const OpenUnchanged& open)
        : ColumnCursor(std::move(type)), part_(part), name_(std::move(name)) {
        // Backwards, so that `needed` is what the steps still to be seen must deliver.
        std::set<std::string> needed{name_};
        const std::vector<ChangeStep>& all = part.pending->steps;
        for (auto step = all.rbegin(); step != all.rend(); ++step) {
            Step kept{&*step};
            for (size_t i = 0; i < step->columns.size(); ++i)
                if (needed.contains(step->columns[i]))
                    kept.targets.push_back(i);
            if (kept.targets.empty())
                continue;
            if (step->kind == ChangeStep::Kind::reset)
                kept.filler = open(step->columns[0], false);
            note_inputs(kept, needed);
            steps_.push_back(std::move(kept));
        }
        std::ranges::reverse(steps_);
        for (const std::string& input : needed)
            stored_.emplace(input, open(input, true));
    }

    void read(size_t rows, Column& out) override {
        rows_ = rows;
        for (const auto& [name, cursor] : stored_)
            columns_[name] = read_from(*cursor);
        for (Step& step : steps_) {
            const std::string& first = step.planned->columns[0];
            if (step.filler)
                columns_[first] = read_from(*step.filler);
            else if (step.planned->patched)
                patch(step, columns_.at(first));
            else
                assign(step);
        }
        out.append(*columns_.at(name_));
        columns_.clear();
        position_ += rows;
    }
    void seek(size_t granule) override {
        for_each_cursor([&](ColumnCursor& cursor) { cursor.seek(granule); });
        position_ = part_.granule_starts[granule];
    }
    void verify_end() override {
        for_each_cursor([](ColumnCursor& cursor) { cursor.verify_end(); });
    }

private:
    struct Step {
        const ChangeStep* planned;
        std::vector<size_t> targets; ///< Those of its columns that are needed.
        std::unique_ptr<ColumnCursor> filler;
        std::shared_ptr<const PatchedValues> patched;
    };

    void patch(Step& step, ColumnPtr& column) const {
        if (!step.patched)
            step.patched = step.planned->patched->resolve(part_, column->type);
        column = step.patched->apply(position_, column);
    }

    static void note_inputs(const Step& step, std::set<std::string>& needed) {
        const ChangeStep& planned = *step.planned;
        std::vector<ExprPtr> read;
        for (const size_t target : step.targets) {
            if (!planned.where && !planned.patched)
                needed.erase(planned.columns[target]);
            if (!planned.values.empty())
                read.push_back(planned.values[target]);
        }
        if (planned.where) {
            read.push_back(planned.where);
            needed.emplace(row_exists_column);
        }
        for (const NameAndType& input : required_columns(read))
            needed.insert(input.name);
    }

    void for_each_cursor(const std::function<void(ColumnCursor&)>& visit) {
        for (const auto& [name, cursor] : stored_)
            visit(*cursor);
        for (const Step& step : steps_)
            if (step.filler)
                visit(*step.filler);
    }

    [[nodiscard]] ColumnPtr read_from(ColumnCursor& cursor) const {
        Column values(cursor.type());
        cursor.read(rows_, values);
        return std::make_shared<const Column>(std::move(values));
    }

    /// A value for each of `rows`. The others are not computed, since they might fail.
    [[nodiscard]] ColumnPtr compute(const ChangeStep& step, const Expr& expression,
                                    std::span<const uint32_t> rows) const {
        Block inputs{.rows = rows.size()};
        for (const NameAndType& input : required_columns(expression)) {
            const ColumnPtr& values = columns_.at(input.name);
            inputs.add(input.name, rows.size() == rows_ ? values : std::make_shared<const Column>(take(*values, rows)));
        }
        try {
            return evaluate(expression, inputs);
        } catch (const Error& error) {
            Error stuck = with_failing_row(
                error, inputs, [&](const Block& some) { evaluate(expression, some); },
                [&](size_t row) { return position_ + rows[row]; }, part_.pending->table->context);
            // What is only refused here, a server may well compute.
            if (!step.origin.empty() && error.kind != ErrorKind::refused) {
                stuck.cause = stuck_mutation_cause(step.origin) + stuck.cause;
                stuck.remedy = "merge without applying mutations, or cancel this one with KILL MUTATION";
            }
            throw stuck.in(part_.directory);
        }
    }

    [[nodiscard]] std::vector<uint32_t> chosen_rows(const ChangeStep& step) const {
        std::vector<uint32_t> rows(rows_);
        std::iota(rows.begin(), rows.end(), 0);
        if (!step.where)
            return rows;
        const std::span<const uint8_t> exists = columns_.at(std::string(row_exists_column))->values<uint8_t>();
        std::erase_if(rows, [&](uint32_t row) { return exists[row] == 0; });
        if (rows.empty())
            return rows;
        const Buffer<uint8_t> holds = true_rows(*compute(step, *step.where, rows));
        size_t kept = 0;
        for (size_t i = 0; i < rows.size(); ++i) {
            rows[kept] = rows[i];
            kept += holds[i];
        }
        rows.resize(kept);
        return rows;
    }

    void assign(const Step& step) {
        const ChangeStep& planned = *step.planned;
        const std::vector<uint32_t> rows = chosen_rows(planned);
        if (rows.empty() && planned.where)
            return;
        std::vector<ColumnPtr> values;
        values.reserve(step.targets.size());
        for (const size_t target : step.targets)
            values.push_back(compute(planned, *planned.values[target], rows));
        for (size_t i = 0; i < values.size(); ++i) {
            ColumnPtr& column = columns_[planned.columns[step.targets[i]]];
            column = rows.size() == rows_
                         ? values[i]
                         : std::make_shared<const Column>(with_rows_replaced(*column, rows, *values[i]));
        }
    }

    const Part& part_;
    std::string name_;
    std::map<std::string, std::unique_ptr<ColumnCursor>> stored_;
    std::vector<Step> steps_;
    uint64_t position_ = 0;
    // The batch in hand.
    size_t rows_ = 0;
    std::map<std::string, ColumnPtr> columns_;
};

} // namespace

std::unique_ptr<ColumnCursor> open_changed(const Part& part, const std::string& name, TypePtr type,
                                           const OpenUnchanged& open) {
    return std::make_unique<ChangedCursor>(part, name, std::move(type), open);
}

Error with_failing_row(const Error& error, const Block& inputs, const std::function<void(const Block&)>& compute,
                       const std::function<uint64_t(size_t)>& row_in_part, const ExprContext& context) {
    // What is wrong with memory or with a file is no fault of a row.
    if (inputs.rows == 0 || !error.file.empty())
        return error;
    Error found =
        Error::refused(error.cause, error.kind == ErrorKind::refused ? error.remedy : Error::refused("").remedy);
    size_t begin = 0;
    for (size_t end = inputs.rows; end - begin > 1;) {
        const size_t middle = begin + (end - begin) / 2;
        try {
            compute(slice(inputs, begin, middle));
            begin = middle;
        } catch (const Error& again) {
            found.cause = again.cause;
            end = middle;
        }
    }
    std::vector<std::string> values;
    values.reserve(inputs.columns.size());
    for (size_t i = 0; i < inputs.columns.size(); ++i)
        values.push_back(
            quote_name_if_needed(inputs.names[i]) + " = " +
            format_value(*inputs.columns[i], begin, TextStyle::quoted, context).substr(0, value_bytes_shown));
    found.cause +=
        " (row " + std::to_string(row_in_part(begin)) + (values.empty() ? "" : ", " + join_first(values)) + ")";
    return found;
}

} // namespace parts
