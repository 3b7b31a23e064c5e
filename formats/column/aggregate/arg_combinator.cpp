#include "formats/column/aggregate/combinators.h"

// -ArgMin and -ArgMax aggregate only the rows that have the best key. A state is the inner one, then that key.

namespace parts {
namespace {

class BestKeyStates final : public AggregateStates {
public:
    BestKeyStates(const AggregateFunction& inner, const TypePtr& key_type, Preference preference)
        : function_(inner), key_type_(key_type), preference_(preference) {}

    void resize(size_t groups) override { groups_.resize(groups); }
    [[nodiscard]] size_t size() const override { return groups_.size(); }
    [[nodiscard]] uint64_t memory_bytes() const override {
        constexpr size_t usual_inner_bytes = 200;
        return groups_.size() * (sizeof(Group) + usual_inner_bytes);
    }

    void add_plain(Arguments arguments, Groups groups) override {
        const Column& keys = *arguments.back();
        for (size_t row = 0; row < groups.size(); ++row)
            offer(groups_[groups[row]], row_binary_of(keys, row));
        std::vector<Column> values(arguments.size() - 1);
        std::vector<const Column*> pointers(values.size());
        for (size_t row = 0; row < groups.size(); ++row) {
            if (!offer(groups_[groups[row]], row_binary_of(keys, row)))
                continue;
            for (size_t i = 0; i < values.size(); ++i)
                pointers[i] = &(values[i] = slice(*arguments[i], row, row + 1));
            state_of(groups[row]).add_plain(pointers, std::array{0U});
        }
    }
    void merge_state(uint32_t group, ByteReader& stored) override {
        Bytes state;
        stored.record(state, [&] { function_.skip_state(stored); });
        if (ByteReader in(view(state)); offer(groups_[group], read_held(stored, *key_type_)))
            state_of(group).merge_state(0, in);
    }
    void write_state(uint32_t group, Bytes& out) override {
        state_of(group).write_state(0, out);
        write_held(groups_[group].key, *key_type_, out);
    }
    void write_result(uint32_t group, Bytes& out) override { state_of(group).write_result(0, out); }

private:
    struct Group {
        HeldValue key;
        std::unique_ptr<AggregateStates> state;
    };

    /// Starts afresh if the key is better. Returns whether it is now the group's.
    bool offer(Group& group, std::string_view key) const {
        if (!replaces(preference_, key_type_, key, group.key))
            return !key.empty() && held_equal(key_type_, key, group.key);
        group = {HeldValue(key)};
        return true;
    }
    AggregateStates& state_of(uint32_t group) {
        std::unique_ptr<AggregateStates>& state = groups_[group].state;
        if (!state) {
            state = function_.create_states();
            state->resize(1);
        }
        return *state;
    }

    const AggregateFunction& function_;
    const TypePtr& key_type_;
    Preference preference_;
    std::vector<Group> groups_;
};

class BestKeyFunction final : public AggregateFunction {
public:
    BestKeyFunction(OwnedFunction inner, TypePtr key_type, Preference preference)
        : AggregateFunction(traits_over(inner->traits())), inner_(std::move(inner)), key_type_(std::move(key_type)),
          preference_(preference) {}

    void skip_state(ByteReader& in) const override {
        inner_->skip_state(in);
        skip_held(in, *key_type_);
    }
    [[nodiscard]] std::unique_ptr<AggregateStates> create_states() const override {
        return std::make_unique<BestKeyStates>(*inner_, key_type_, preference_);
    }

private:
    static Traits traits_over(Traits traits) {
        traits.ignores_order = false;
        if (traits.only_nulls == OnlyNulls::empty && traits.result && fits_in_nullable(*traits.result))
            traits.only_nulls = OnlyNulls::null;
        return traits;
    }

    OwnedFunction inner_;
    TypePtr key_type_;
    Preference preference_;
};

} // namespace

OwnedFunction with_best_key(OwnedFunction inner, TypePtr key, Preference preference) {
    return std::make_unique<BestKeyFunction>(std::move(inner), std::move(key), preference);
}

} // namespace parts
