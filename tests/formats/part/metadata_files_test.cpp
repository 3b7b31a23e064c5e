#include "formats/part/known_files.h"
#include "formats/part/partition_id.h"
#include "formats/storage/backup/backup_index.h"

#include <doctest/doctest.h>

using namespace parts;

namespace {

const std::string sample_tables = PARTS_TESTDATA "/server/data/shop/";

Part sample_part(const std::string& path) {
    return load_part({sample_tables + path, PartName::parse(base_name(path)).value()});
}

template <class T>
Column one_value(std::string_view type, T value) {
    Column column(parse_type(type));
    put(column.data, value);
    return column;
}

} // namespace

TEST_CASE("metadata files are written as ClickHouse wrote them") {
    for (const char* path : {"events/202601_2_2_0", "events/202601_3_3_0", "kinds/all_1_1_0", "orders/all_3_3_1"}) {
        CAPTURE(path);
        const Part part = sample_part(path);
        CHECK(part.columns->serialize() == read_file(part.path_of("columns.txt")));
        CHECK(part.substreams->serialize() == read_file(part.path_of("columns_substreams.txt")));
        CHECK(part.serialization.serialize(*part.columns) == read_file(part.path_of("serialization.json")));
        CHECK(Checksums::parse(part.checksums.serialize()).files() == part.checksums.files());
        for (const std::string& name : part.projection_names())
            CHECK(part.load_projection(name).checksums.as_projection_entry(name) ==
                  *part.checksums.find(name + ".proj"));
    }
}

TEST_CASE("checksums of version 2 parse") {
    const Checksums checksums = Checksums::parse(
        "checksums format version: 2\n2 files:\nk.bin\n\tsize: 30\n\thash: 1 2\n\tcompressed: 1\n"
        "\tuncompressed size: 4\n\tuncompressed hash: 3 4\ncount.txt\n\tsize: 1\n\thash: 5 6\n\tcompressed: 0\n");
    CHECK(*checksums.find("k.bin") == FileChecksum{"k.bin", 30, {1, 2}, true, 4, {3, 4}});
    CHECK(checksums.total_size() == 31);
    CHECK(checksums.find("k") == nullptr);
}

TEST_CASE("no listed name leads out of its directory") {
    for (const std::string name : {"../k.bin", "/etc/passwd", "..", "a/../../b", ""}) {
        CAPTURE(name);
        CHECK_THROWS_AS(Checksums({{.name = name}}), Error);
        CHECK_THROWS_AS(BackupIndex::parse("<config><file><name>" + name + "</name><size>1</size></file></config>"),
                        Error);
    }
    CHECK_THROWS_AS(BackupIndex::parse("<c><file><name>a</name><size>1</size><data_file>../b</data_file></file></c>"),
                    Error);
}

TEST_CASE("a column's name may hold any bytes") {
    const ColumnList columns({{"a`\\\n\"\xFF\xEE\xC3\xA9", simple_type(TypeId::UInt8)}});
    CHECK(ColumnList::parse(columns.serialize())[0].name == columns[0].name);
    const SerializationInfo info{.columns = {{.sparse = true, .rows = 9, .defaults = 8}}};
    CHECK(SerializationInfo::parse(info.serialize(columns), columns).columns[0].sparse);
}

TEST_CASE("an unknown serialization is refused") {
    const ColumnList columns({{"a", simple_type(TypeId::UInt8)}});
    for (const char* text :
         {R"({"columns":[],"version":7})", R"({"columns":[{"kind":"Other","name":"a"}]})",
          R"({"types_serialization_versions":{"string":2},"version":1})", R"({"version":1,"new":true})"})
        CHECK_THROWS_WITH_AS(SerializationInfo::parse(text, columns), doctest::Contains("not supported"), Error);
}

TEST_CASE("a newer version of a file is refused, and an absurd one is damage") {
    const std::pair<std::string, std::function<void(const std::string&)>> files[] = {
        {"checksums format version: ", Checksums::parse},
        {"columns format version: ", ColumnList::parse},
        {"columns substreams version: ", Substreams::parse},
        {"ttl format version: ", TtlInfo::parse}};
    for (const auto& file : files) {
        CAPTURE(file.first);
        CHECK_THROWS_WITH(file.second(file.first + "5\n"), "version 5 of this file is not supported");
        CHECK_THROWS_WITH(file.second(file.first + "5000\n"), "there is no version 5000 of this file");
    }
}

TEST_CASE("files of a newer kind are unknown") {
    Part part;
    part.checksums =
        Checksums({{.name = "a.bin"}, {.name = "a.cmrk5"}, {.name = "deleted.bitmap"}, {.name = "skp_idx_a.new"}});
    CHECK(unknown_files(part) == std::vector<std::string>{"a.cmrk5", "deleted.bitmap"});
    CHECK_THROWS_WITH(require_known_files(part), "this kind of file is not supported");
}

TEST_CASE("ttl.txt keeps every kind of rule") {
    const std::string text =
        "ttl format version: 1\n"
        R"j({"columns":[{"name":"c","min":1,"max":2,"finished":0}],"table":{"min":3,"max":4,"finished":1},)j"
        R"j("rows_where":[{"expression":"d + toIntervalDay(1)","min":5,"max":6,"finished":0}]})j";
    const TtlInfo info = TtlInfo::parse(text);
    CHECK(info.table == TtlRange{"", 3, 4, true});
    CHECK(info.rows_where.at(0).key == "d + toIntervalDay(1)");
    CHECK(info.serialize() == text);
}

TEST_CASE("partition ids are those of partitionId()") {
    CHECK(partition_id({}) == "all");
    CHECK(partition_id(std::vector{one_value<uint16_t>("Date", 18262), one_value<int8_t>("Int8", -3)}) ==
          "20200101--3");
    CHECK(partition_id(std::vector{one_value<int32_t>("Date32", 18262)}) == "18262");
    Column text(parse_type("String"));
    text.push_bytes("s");
    CHECK(partition_id(std::vector{one_value<uint32_t>("IPv4", 0x01020304), text}) ==
          "616da321952d461cb253bb5d801049fa");
    Column array(parse_type("Array(UInt8)"));
    put_bytes(array.children[0].data, "\1\2");
    array.offsets.push_back(2);
    CHECK(partition_id({&array, 1}) == "3f00cdd1684ab009c87e93c9e33ec12e");
    Column tuple(parse_type("Tuple(UInt8, String)"));
    tuple.children[0].data.push_back(1);
    tuple.children[1].push_bytes("a");
    CHECK(partition_id(std::vector{tuple, one_value<uint8_t>("UInt8", 2)}) == "7fb2f16d259217733a05db9b8b1b0cce");
}
