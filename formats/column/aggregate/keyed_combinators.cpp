#include "formats/column/aggregate/combinators.h"

#include <map>

// -Map and -ForEach keep any number of inner states in each group: one for each key, or for each array position.

namespace parts {
namespace {

/// `Slots` is a group's own index into the inner states.
template <class Slots>
class SlottedStates : public AggregateStates {
public:
    SlottedStates(const AggregateFunction& inner, Slots empty)
        : inner_(inner.create_states()), empty_(std::move(empty)) {}

    void resize(size_t groups) override {
        groups_.resize(groups, empty_);
        if (groups == 0)
            inner_->resize(0);
    }
    [[nodiscard]] size_t size() const override { return groups_.size(); }
    [[nodiscard]] uint64_t memory_bytes() const override {
        constexpr size_t bytes_per_slot = 80;
        return groups_.size() * sizeof(Slots) + inner_->size() * bytes_per_slot + inner_->memory_bytes();
    }
    void write_state(uint32_t group, Bytes& out) override { write_slots(group, Form::state, out); }
    void write_canonical(uint32_t group, Bytes& out) override { write_slots(group, Form::canonical, out); }
    void write_result(uint32_t group, Bytes& out) override { write_slots(group, Form::result, out); }

protected:
    enum class Form : uint8_t { state, canonical, result };
    void write_slot(uint32_t slot, Form form, Bytes& out) {
        switch (form) {
        case Form::state: return inner_->write_state(slot, out);
        case Form::canonical: return inner_->write_canonical(slot, out);
        case Form::result: return inner_->write_result(slot, out);
        }
    }
    virtual void write_slots(uint32_t group, Form form, Bytes& out) = 0;

    uint32_t new_slot() {
        inner_->resize(inner_->size() + 1);
        return static_cast<uint32_t>(inner_->size() - 1);
    }
    AggregateStates& inner() { return *inner_; }
    Slots& slots(uint32_t group) { return groups_[group]; }

private:
    std::unique_ptr<AggregateStates> inner_;
    Slots empty_;
    std::vector<Slots> groups_;
};

using SlotsByKey = std::map<std::string, uint32_t, ValueOrder>;

/// A state stores a FixedString key with its length, like a String.
class MapStates final : public SlottedStates<SlotsByKey> {
public:
    MapStates(const AggregateFunction& inner, const TypePtr& key)
        : SlottedStates(inner, SlotsByKey(ValueOrder{&key})), key_(*key) {}

    void add_plain(Arguments arguments, Groups groups) override {
        ArrayItems entries(arguments);
        const std::vector<Column>& keys_and_values = entries.columns[0]->children;
        for (size_t i = 0; i < entries.rows.size(); ++i)
            entries.rows[i] = slot_of(groups[entries.rows[i]], row_binary_of(keys_and_values[0], i));
        const Column* const values = &keys_and_values[1];
        inner().add_plain({&values, 1}, entries.rows);
    }

    void merge_state(uint32_t group, ByteReader& stored) override {
        for (uint64_t left = stored.read_varint(); left > 0; --left) {
            if (key_.id == TypeId::FixedString && stored.read_varint() != key_.width)
                throw bad_state(stored);
            inner().merge_state(slot_of(group, read_row_binary(stored, key_)), stored);
        }
    }

private:
    uint32_t slot_of(uint32_t group, std::string_view key) {
        const auto found = slots(group).find(key);
        return found != slots(group).end() ? found->second : slots(group).emplace(key, new_slot()).first->second;
    }

    void write_slots(uint32_t group, Form form, Bytes& out) override {
        put_varint(out, slots(group).size());
        for (const auto& [key, slot] : slots(group)) {
            if (key_.id == TypeId::FixedString && form != Form::result)
                put_varint(out, key.size());
            put_bytes(out, key);
            write_slot(slot, form, out);
        }
    }

    const Type& key_;
};

class ForEachStates final : public SlottedStates<std::vector<uint32_t>> {
public:
    explicit ForEachStates(const AggregateFunction& inner) : SlottedStates(inner, {}) {}

    void add_plain(Arguments arguments, Groups groups) override {
        ArrayItems items(arguments);
        for (size_t i = 0; i < items.rows.size(); ++i)
            items.rows[i] = slot_of(groups[items.rows[i]], i - arguments[0]->offsets[items.rows[i]]);
        inner().add_plain(items.columns, items.rows);
    }

    void merge_state(uint32_t group, ByteReader& stored) override {
        const auto count = stored.read<uint64_t>();
        for (uint64_t position = 0; position < count; ++position)
            inner().merge_state(slot_of(group, position), stored);
    }

private:
    /// Positions come in ascending order.
    uint32_t slot_of(uint32_t group, size_t position) {
        if (position == slots(group).size())
            slots(group).push_back(new_slot());
        return slots(group)[position];
    }

    void write_slots(uint32_t group, Form form, Bytes& out) override {
        if (form == Form::result)
            put_varint(out, slots(group).size());
        else
            put<uint64_t>(out, slots(group).size());
        for (const uint32_t slot : slots(group))
            write_slot(slot, form, out);
    }
};

/// -Map, or without a key -ForEach.
class SlottedFunction final : public AggregateFunction {
public:
    SlottedFunction(OwnedFunction inner, TypePtr key)
        : AggregateFunction(traits_over(inner->traits(), key)), inner_(std::move(inner)), key_(std::move(key)) {}

    void skip_state(ByteReader& in) const override {
        for (uint64_t left = key_ ? in.read_varint() : in.read<uint64_t>(); left > 0; --left) {
            if (key_)
                in.skip(key_->is_string() ? in.read_varint() : key_->width);
            inner_->skip_state(in);
        }
    }

    [[nodiscard]] std::unique_ptr<AggregateStates> create_states() const override {
        if (key_)
            return std::make_unique<MapStates>(*inner_, key_);
        return std::make_unique<ForEachStates>(*inner_);
    }

private:
    static Traits traits_over(Traits traits, const TypePtr& key) {
        if (traits.result)
            traits.result = key ? map_type(key, traits.result) : array_type(traits.result);
        traits.only_nulls = OnlyNulls::empty;
        return traits;
    }

    OwnedFunction inner_;
    TypePtr key_;
};

} // namespace

OwnedFunction with_map(OwnedFunction inner, TypePtr key) {
    return std::make_unique<SlottedFunction>(std::move(inner), std::move(key));
}

OwnedFunction with_for_each(OwnedFunction inner) {
    return std::make_unique<SlottedFunction>(std::move(inner), nullptr);
}

} // namespace parts
