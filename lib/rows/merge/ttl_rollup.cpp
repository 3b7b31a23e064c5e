#include "lib/rows/merge/ttl_rollup.h"

#include "lib/rows/merge/ttl.h"
#include "lib/rows/sort/key_order.h"

#include <algorithm>

// Must agree with ClickHouse's TTLAggregationAlgorithm.

namespace parts {
namespace {

Block take_block_rows(const Block& block, std::span<const uint32_t> rows) {
    Block taken{.rows = rows.size()};
    for (size_t i = 0; i < block.columns.size(); ++i)
        taken.add(block.names[i], take(*block.columns[i], rows));
    return taken;
}

void append_block_rows(Block& block, const Block& more) {
    for (size_t i = 0; i < block.columns.size(); ++i) {
        Column joined = *block.columns[i];
        joined.append(*more.columns[i]);
        block.columns[i] = std::make_shared<const Column>(std::move(joined));
    }
    block.rows += more.rows;
}

} // namespace

class TtlRollup::Rule {
public:
    Rule(const TableDefinition& table, const TtlRule& rule, int64_t now) : table_(table), rule_(rule), now_(now) {
        for (const TtlSet& assignment : rule.assignments) {
            for (const AggregateCall& call : assignment.aggregates) {
                if (call.obstacle)
                    throw Error(*call.obstacle);
                calls_.push_back({&call, Column(call.function->state_type())});
            }
        }
    }

    Block apply(const Block& block, bool is_last) {
        // The held run's first row goes in front. Its states already include it.
        Block input = held_.rows != 0 ? held_ : block;
        if (held_.rows != 0)
            append_block_rows(input, block);
        const Runs runs = find_runs(input);
        const bool holds = !is_last && !runs.firsts.empty() && runs.members.back() + 1 == input.rows;
        Block rolled = roll_up(input, runs, holds);
        held_ = holds ? take_block_rows(input, std::span(runs.firsts).last(1)) : Block{};

        std::vector<uint32_t> rows = runs.result_rows;
        rows.resize(rows.size() - (holds ? 1 : 0));
        append_block_rows(input, rolled);
        return take_block_rows(input, rows);
    }

private:
    struct Call {
        const AggregateCall* definition;
        Column held_state;
    };
    struct Runs {
        std::vector<uint32_t> members, run_of_member, firsts;
        std::vector<uint32_t> result_rows; ///< Rows of the input, or past its end one for each run.
    };

    [[nodiscard]] Runs find_runs(const Block& input) const {
        const Buffer<uint8_t> expired = expired_rows(rule_, input, table_.context, now_);
        std::vector<ColumnPtr> values;
        Key prefix;
        for (size_t i = 0; i < rule_.group_by_length; ++i)
            prefix.push_back({values.emplace_back(evaluate(*table_.sorting_key.expressions[i], input)).get()});
        Runs runs;
        for (uint32_t row = 0; row < input.rows; ++row) {
            if (expired[row] == 0) {
                runs.result_rows.push_back(row);
                continue;
            }
            if (row == 0 || expired[row - 1] == 0 || compare_keys(prefix, row - 1, prefix, row) != 0) {
                runs.result_rows.push_back(static_cast<uint32_t>(input.rows + runs.firsts.size()));
                runs.firsts.push_back(row);
            }
            runs.members.push_back(row);
            runs.run_of_member.push_back(static_cast<uint32_t>(runs.firsts.size() - 1));
        }
        return runs;
    }

    Block roll_up(const Block& input, const Runs& runs, bool holds) {
        Block rolled = take_block_rows(input, runs.firsts);
        Block scope = rolled;
        const Block members = take_block_rows(input, std::span(runs.members).subspan(held_.rows));
        for (auto& [call, held_state] : calls_) {
            const auto states = call->function->create_states();
            states->resize(runs.firsts.size());
            states->merge(held_state, std::span(runs.run_of_member).first(held_.rows));
            std::vector<ColumnPtr> values;
            std::vector<const Column*> arguments;
            for (const ExprPtr& argument : call->arguments)
                arguments.push_back(values.emplace_back(evaluate(*argument, members)).get());
            states->add(arguments, std::span(runs.run_of_member).subspan(held_.rows));
            held_state.clear();
            if (holds) {
                states->write_state(runs.run_of_member.back(), held_state.data);
                held_state.offsets.push_back(held_state.data.size());
            }
            Column results(call->function->result_type());
            states->finalize(results);
            scope.add(call->name, std::move(results));
        }
        for (const TtlSet& assignment : rule_.assignments)
            if (const auto name = std::ranges::find(rolled.names, assignment.column); name != rolled.names.end())
                rolled.columns[name - rolled.names.begin()] = evaluate(*assignment.value, scope);
        return rolled;
    }

    const TableDefinition& table_;
    const TtlRule& rule_;
    int64_t now_;
    std::vector<Call> calls_;
    Block held_;
};

TtlRollup::TtlRollup(const TableDefinition& table, int64_t now)
    : order_(table.sorting_key,
             Error::refused("the SET clause of the GROUP BY TTL takes rows out of the sorting key's order",
                            "merge without --apply-ttl")) {
    for (const TtlRule& rule : table.ttl)
        if (rule.action == TtlAction::group_by)
            rules_.push_back(std::make_unique<Rule>(table, rule, now));
}

TtlRollup::~TtlRollup() = default;

Block TtlRollup::apply(Block block, bool is_last) {
    for (const auto& rule : rules_)
        block = rule->apply(block, is_last);
    order_.add(block);
    return block;
}

} // namespace parts
