#include "valuerank/io/native_model.hpp"

#include <hdf5.h>

#include <array>
#include <cmath>
#include <map>

#include "support/described.hpp"
#include "support/failure.hpp"
#include "support/scratch_folder.hpp"
#include "support/small_graphs.hpp"
#include "valuerank/model/rewards.hpp"

namespace valuerank {
namespace {

using test::collect_values;
using test::described;
using testing::ElementsAre;

struct Stored {
  hid_t type;
  std::vector<double> values;
};
using Datasets = std::map<std::string, Stored>;

class NativeModel : public testing::Test {
 protected:
  // Row 1 is empty, and row 2 has its columns out of order and one of them twice.
  static Datasets small_model() {
    return {{"transitions/indptr", {H5T_STD_U8LE, {0, 2, 2, 5}}},
            {"transitions/indices", {H5T_STD_I16BE, {1, 2, 2, 0, 2}}},
            {"transitions/data", {H5T_IEEE_F32LE, {1, 3, 0.25, 0.5, 0.25}}}};
  }

  // Writes as another program would: with serial HDF5, in compressed chunks.
  void store(const Datasets& datasets, const std::function<void(hid_t)>& add = {}) const {
    world.barrier();
    if (world.rank() == 0) {
      const hid_t file = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
      for (const char* group : {"transitions", "labels"}) {
        H5Gclose(H5Gcreate2(file, group, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
      }
      for (const auto& [name, stored] : datasets) {
        put(file, name, stored.type, {stored.values.size()}, H5T_NATIVE_DOUBLE,
            stored.values.data());
      }
      if (add) add(file);
      H5Fclose(file);
    }
    world.barrier();
  }

  static void put(hid_t file, const std::string& name, hid_t type, std::vector<hsize_t> shape,
                  hid_t memory_type, const void* values) {
    const auto dimensions = static_cast<int>(shape.size());
    const hid_t space = H5Screate_simple(dimensions, shape.data(), nullptr);
    const hid_t layout = H5Pcreate(H5P_DATASET_CREATE);
    shape[0] = std::min<hsize_t>(shape[0], 2);
    H5Pset_chunk(layout, dimensions, shape.data());
    H5Pset_deflate(layout, 1);
    const hid_t dataset =
        H5Dcreate2(file, name.c_str(), type, space, H5P_DEFAULT, layout, H5P_DEFAULT);
    if (values != nullptr) H5Dwrite(dataset, memory_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    for (const hid_t id : {dataset, layout, space}) H5Idec_ref(id);
  }

  [[nodiscard]] Model read() const { return read_native_model(world, path); }

  void expect_refusal(const std::string& cause) const {
    test::expect_failure(Fault::bad_input, path + ": " + cause, [&] { static_cast<void>(read()); });
  }

  [[nodiscard]] std::vector<double> expected_rewards() const {
    Model model = read();
    fold_into_rows(model, model.rewards.at(0));
    return collect_values(model.rewards[0].per_row.value());
  }

  static Model model_of(const test::SmallGraph& small) {
    const Graph graph = test::distribute(small);
    Model model{graph.partition(), StateIds::consecutive(graph.partition().first()), {}};
    for (Index i = 0; i < graph.partition().owned(); ++i) {
      graph.for_each_entry(i, [&](Index column, double weight) { model.rows.add(column, weight); });
      model.rows.end_row();
    }
    return model;
  }

  Communicator world = Communicator::world();
  test::ScratchFolder folder;
  std::string path = folder.path("model.h5");
};

TEST_F(NativeModel, ReadsAnyWidthAndKeepsTheWeights) {
  store(small_model());
  EXPECT_EQ(described(read()), "0(1:1 2:3)1()2(0:0.5 2:0.5)");
}

TEST_F(NativeModel, ReadsAnMdpWhoseStatesMayHaveNoAction) {
  Datasets datasets = small_model();
  datasets["transitions/indptr"].values = {0, 1, 2, 5};
  datasets["choices"] = {H5T_STD_U8LE, {0, 2, 2, 3}};
  datasets["actions"] = {H5T_STD_I32LE, {7, 1, 9}};
  datasets["rewards"] = {H5T_IEEE_F32LE, {1, 2, 3}};
  store(datasets);
  EXPECT_EQ(described(read()), "0/7=1(1:1)/=2(2:3)1=0()2/9=3(0:0.5 2:0.5)");
}

TEST_F(NativeModel, WeighsTransitionRewardsByProbability) {
  Datasets datasets = small_model();
  datasets["choices"] = {H5T_STD_I32LE, {0, 1, 2, 3}};
  datasets["transitions/rewards"] = {H5T_STD_I8LE, {4, -8, 4, 2, 8}};
  store(datasets);
  EXPECT_THAT(expected_rewards(), ElementsAre(-5, 0, 4));
  datasets["rewards"] = {H5T_IEEE_F64BE, {0.5, 7, -1}};
  store(datasets);
  EXPECT_THAT(expected_rewards(), ElementsAre(-4.5, 7, 3));
}

TEST_F(NativeModel, ReadsNamesOfVariableLength) {
  store(small_model(), [](hid_t file) {
    const std::array names{"home", "café", "a, b"};
    const hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    put(file, "states", type, {3}, type, names.data());
    H5Tclose(type);
  });
  EXPECT_EQ(described(read()), "home(café:1 a, b:3)café()a, b(home:0.5 a, b:0.5)");
}

TEST_F(NativeModel, RoundTripsWithEveryKindOfId) {
  for (const Index states : {1, 2, 300}) {
    for (const auto kind :
         {StateIds::Kind::consecutive, StateIds::Kind::numbers, StateIds::Kind::names}) {
      Model model = model_of(test::random_graph(states, states == 1 ? 0 : 6, states));
      Buffer<double>& rewards = model.rewards.emplace_back().per_row.emplace();
      const Partition& partition = model.partition;
      Buffer<std::int64_t> numbers;
      Buffer<char> letters;
      Buffer<std::int64_t> ends{0};
      for (Index state = partition.first(); state < partition.end(); ++state) {
        rewards.push_back(1 / (state - 7.5));
        numbers.push_back(5 - state * std::int64_t{1'000'000'007});
        for (const char letter : fmt::format("é{}", state)) letters.push_back(letter);
        ends.push_back(std::ssize(letters));
      }
      model.ids = StateIds::consecutive(partition.first() + 1);
      if (kind == StateIds::Kind::numbers) model.ids = StateIds::numbers(numbers);
      if (kind == StateIds::Kind::names) model.ids = StateIds::names(letters, ends);

      write_native_model(path, model);
      const Model copy = read();
      EXPECT_EQ(described(copy), described(model));
      EXPECT_EQ(copy.ids.named(), model.ids.named());
    }
  }
}

TEST_F(NativeModel, BalancesByEntries) {
  test::SmallGraph graph{400, {}};
  for (Index k = 0; k < 40 * 400; ++k) graph.edges.push_back({k / 400, k % 400});
  write_native_model(path, model_of(graph));
  EXPECT_LT(read().rows.offsets.back(), 1.2 * 40 * 400 / world.size());
}

TEST_F(NativeModel, NamesTheDatasetAndPlaceOfAFault) {
  struct Case {
    std::string dataset;
    Stored stored;
    std::string cause;
  };
  const hid_t whole = H5T_STD_I64LE;
  const hid_t real = H5T_IEEE_F64LE;
  const std::vector<Case> cases{
      {"transitions/indptr", {whole, {0}}, "the model has no states"},
      {"transitions/indptr", {whole, {1, 2, 2, 5}}, "element 0: the first offset must be 0"},
      {"transitions/indptr", {whole, {0, 9, 2, 5}}, "element 2: the offsets fall from 9 to 2"},
      {"transitions/indptr", {real, {0, 2, 2, 5}}, "must hold integers"},
      {"transitions/indices", {whole, {1, 2, 2, 0}}, "has 4 elements, but must have 5"},
      {"transitions/indices", {whole, {1, 3, 2, -1, 2}}, "element 1: column 3 is not among"},
      {"transitions/indices", {whole, {1, 2, 2, -1, 2}}, "element 3: column -1"},
      {"transitions/indices", {whole, {1, 2, 2, 0, 0x1p32}}, "element 4: column 4294967296"},
      {"transitions/data", {real, {1, 1, NAN, 1, 1}}, "element 2: nan is not a finite"},
      {"transitions/data", {real, {1, 1, 1, 1, -2}}, "element 4: the weight -2 is negative"},
      {"transitions/rewards", {real, {1, 1, 1, INFINITY, 1}}, "element 3: inf"},
      {"transitions/rewards", {real, {1, 1, 1}}, "has 3 elements"},
      {"rewards", {real, {1, 1, 1, 1}}, "has 4 elements, but must have 3"},
      {"transitions/indptr", {whole, {0, 2, 2, 1e18}}, "1000000000000000000 entries"},
      {"choices", {whole, {0, 2, 4}}, "element 2: the last offset is 4"},
      {"choices", {whole, {0, 1e15, 2, 3}}, "element 2: the offsets fall"},
      {"labels/goal", {whole, {1, 3}}, "element 1: 3 is not among the states"},
      {"states", {whole, {4, 9, 9}}, "element "},
      {"states", {H5T_STD_U64LE, {4, 9, 1e19}}, "element 2: the id is too large"}};
  for (const Case& bad : cases) {
    Datasets datasets = small_model();
    datasets[bad.dataset] = bad.stored;
    store(datasets);
    expect_refusal('/' + bad.dataset + ": " + bad.cause);
  }
}

TEST_F(NativeModel, RefusesWhatIsNoModel) {
  expect_refusal("No such file");
  store({});
  expect_refusal("the dataset /transitions/indptr is missing");
  store(small_model(), [](hid_t file) {
    put(file, "rewards", H5T_IEEE_F64LE, {3, 2}, 0, nullptr);
  });
  expect_refusal("/rewards: has 2 dimensions");
  store(small_model(), [](hid_t file) {
    const int version = 2;
    const hid_t scalar = H5Screate(H5S_SCALAR);
    const hid_t attribute =
        H5Acreate2(file, "format_version", H5T_NATIVE_INT, scalar, H5P_DEFAULT, H5P_DEFAULT);
    H5Awrite(attribute, H5T_NATIVE_INT, &version);
    for (const hid_t id : {attribute, scalar}) H5Idec_ref(id);
  });
  expect_refusal("its format_version is newer");
  store(small_model());
  const std::string whole = folder.read("model.h5");
  folder.write("model.h5", whole.substr(0, whole.size() - 9));
  expect_refusal("HDF5 failed: truncated file");
  folder.write("model.h5", "0 1\n");
  expect_refusal("not an HDF5 file");
}

}  // namespace
}  // namespace valuerank
