#include "lib/install/keeper.h"

#include "formats/base/error.h"
#include "formats/base/quoting.h"
#include "formats/base/text_scanner.h"
#include "lib/install/record.h"
#include "lib/table/coverage.h"

#include <algorithm>
#include <set>

namespace parts {
namespace {

std::string children_of(const std::string& path, const std::string& columns = "name") {
    return "SELECT " + columns + " FROM system.zookeeper WHERE path = " + quote(path);
}

KeeperReplica read_replica(const Client& client, const std::string& table_path, const std::string& name) {
    const std::string path = table_path + "/replicas/" + name;
    KeeperReplica replica{.name = name,
                          .is_active = std::ranges::count(client.select_column(children_of(path)), "is_active") != 0};
    std::vector<PartName> listed;
    for (const std::string& part : client.select_column(children_of(path + "/parts")))
        if (const std::optional<PartName> parsed = parse_part_name(part))
            listed.push_back(*parsed);
    std::ranges::sort(listed);
    const std::vector<size_t> covering = find_covering(listed);
    for (size_t i = 0; i < listed.size(); ++i)
        if (covering[i] == i)
            replica.parts.push_back(listed[i]);
    return replica;
}

KeeperMutation parse_keeper_mutation(const std::string& id, std::string_view text) {
    constexpr std::string_view count_label = "block numbers count: ";
    constexpr std::string_view commands_label = "commands: ";
    KeeperMutation mutation{.id = id};
    std::optional<size_t> count;
    for (size_t begin = 0, end = 0; begin < text.size() && mutation.commands.empty(); begin = end + 1) {
        end = std::min(text.find('\n', begin), text.size());
        const std::string_view line = text.substr(begin, end - begin);
        if (line.starts_with(count_label))
            count = parse_decimal<size_t>(line.substr(count_label.size()));
        else if (line.starts_with(commands_label))
            mutation.commands = line.substr(commands_label.size());
        else if (const size_t tab = line.find('\t'); tab != line.npos)
            if (const auto number = parse_decimal<int64_t>(line.substr(tab + 1)))
                mutation.block_numbers.emplace(line.substr(0, tab), *number);
    }
    if (count != mutation.block_numbers.size())
        throw Error::refused("the mutation " + id + " in Keeper has a form that is not known");
    return mutation;
}

/// The parts that the log's entries insert, less those of a partition that a later entry may drop from or replace.
/// ReplicatedMergeTreeLogEntry writes an entry's kind on a line of its own, and a part's name on the next.
std::set<PartName> inserted_by_log(const Client& client, const std::string& path) {
    std::set<PartName> inserted;
    for (const Client::Row& row : client.select(children_of(path + "/log", "name, value") + " ORDER BY name", 2)) {
        const std::string& text = row[1];
        const auto is_of_kind = [&](const char* kind) { return text.find('\n' + std::string(kind) + '\n'); };
        if (const size_t get = is_of_kind("get"); get != text.npos) {
            const size_t begin = text.find('\n', get + 1) + 1;
            if (const auto name = parse_part_name(text.substr(begin, text.find('\n', begin) - begin)))
                inserted.insert(*name);
        } else if (is_of_kind("merge") == text.npos && is_of_kind("mutate") == text.npos) {
            std::erase_if(inserted, [&](const PartName& name) { return text.find(name.partition) != text.npos; });
        }
    }
    return inserted;
}

} // namespace

std::vector<PartName> find_lost_parts(const Client& client, const TableName& table) {
    const std::string path = read_keeper(client, table).path;
    const auto expected = [&] {
        std::set<PartName> names = inserted_by_log(client, path);
        for (const std::string& text : client.select_column(
                 "SELECT new_part_name FROM system.replication_queue WHERE type = 'GET_PART' AND database = " +
                 quote(table.database) + " AND table = " + quote(table.name)))
            if (const std::optional<PartName> name = parse_part_name(text))
                names.insert(*name);
        return names;
    };
    // Inserts and drops go on, so a part counts only if it is expected both before and after the lists are read.
    const std::set<PartName> before = expected();
    const KeeperState keeper = read_keeper(client, table);
    std::vector<PartName> lost;
    for (const PartName& name : expected()) {
        // A merge that no replica has done yet is fetched too, but its sources are still there.
        const auto has_it = [&](const KeeperReplica& replica) {
            return replica.find_covering(name) != nullptr ||
                   std::ranges::any_of(replica.parts, [&](const PartName& own) { return name.covers(own); });
        };
        if (before.contains(name) && !has_it(keeper.own) && std::ranges::none_of(keeper.others, has_it))
            lost.push_back(name);
    }
    return lost;
}

const PartName* KeeperReplica::find_covering(const PartName& part) const {
    const auto end_of = [](const PartName& name) { return std::tie(name.partition, name.max_block); };
    const auto found = std::ranges::lower_bound(parts, end_of(part), {}, end_of);
    return found != parts.end() && found->covers(part) ? &*found : nullptr;
}

bool KeeperMutation::is_pending_on(const PartName& part) const {
    const auto number = block_numbers.find(part.partition);
    return number != block_numbers.end() && number->second > part.data_version();
}

KeeperState read_keeper(const Client& client, const TableName& table) {
    const std::string own_row =
        " FROM system.replicas WHERE database = " + quote(table.database) + " AND table = " + quote(table.name);
    const std::vector<Client::Row> rows =
        client.select("SELECT zookeeper_path, replica_name, is_readonly" + own_row, 3);
    if (rows.size() != 1)
        throw Error::refused("the server that the client reaches has no Replicated table " + table.sql(),
                             "give --client a command that reaches the server of this data root");
    const std::string& path = rows[0][0];
    KeeperState state{.path = path, .is_readonly = rows[0][2] != "0"};
    state.has_read_log = client.select_column("SELECT log_pointer > log_max_index OR log_max_index = 0" + own_row) ==
                         std::vector<std::string>{"1"};
    for (const std::string& name : client.select_column(children_of(path + "/replicas")))
        (name == rows[0][1] ? state.own : state.others.emplace_back()) = read_replica(client, path, name);
    if (state.own.name.empty())
        throw Error::refused("Keeper does not know the replica " + rows[0][1] + " of " + path,
                             "if Keeper has lost its metadata, see the recipe in parts-recipes(7)");
    for (const Client::Row& row : client.select(children_of(path + "/mutations", "name, value"), 2))
        state.mutations.push_back(parse_keeper_mutation(row[0], row[1]));
    return state;
}

} // namespace parts
