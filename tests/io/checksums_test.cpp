#include <hdf5.h>

#include "io/hdf5/reader.hpp"
#include "support/described.hpp"
#include "support/failure.hpp"
#include "support/scratch_folder.hpp"
#include "valuerank/io/native_model.hpp"
#include "valuerank/io/read_model.hpp"

namespace valuerank {
namespace {

class Checksums : public testing::Test {
 protected:
  Checksums() {
    const std::string table = folder.write("model.csv",
                                           "state,action,next_state,probability,reward\n"
                                           "home,go,work,0.25,3\nhome,go,home,0.75,1\n"
                                           "home,rest,home,1,0.5\nwork,go,home,1,2\n");
    Model model = read_model(world, table, {}).model;
    model.labels["all"].assign(model.partition.owned(), 0);
    if (model.partition.owned() > 1) model.labels["all"][1] = 1;
    write_native_model(path, model);
    original = test::described(read_native_model(world, path));
  }

  void overwrite_with_hdf5(const char* name, const std::vector<double>& values) const {
    world.agree([&] {
      if (world.rank() != 0) return;
      const hdf5::Handle file(H5Fopen(path.c_str(), H5F_ACC_RDWR, H5P_DEFAULT));
      const hdf5::Handle dataset(H5Dopen2(file.get(), name, H5P_DEFAULT));
      H5Dwrite(dataset.get(), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data());
    });
  }

  Communicator world = Communicator::world();
  test::ScratchFolder folder;
  std::string path = folder.path("model.h5");
  std::string original;
};

TEST_F(Checksums, ADamagedByteIsRefusedOrOfNoConsequence) {
  const std::string intact = folder.read("model.h5");
  // Most zeros are unused space. Several ranks are slow to open a file, so they try fewer bytes.
  const std::size_t stride = world.size() == 1 ? 1 : 53;
  int refused = 0;
  for (std::size_t place = 0; place < intact.size(); place += stride) {
    if (intact[place] == 0 && place % 16 != 0) continue;
    std::string damaged = intact;
    damaged[place] ^= 1;
    try {
      const Model model = read_native_model(world, folder.write("damaged.h5", damaged));
      EXPECT_EQ(test::described(model), original) << "byte " << place;
    } catch (const SharedError& error) {
      EXPECT_EQ(error.fault(), Fault::bad_input) << error.what();
      ++refused;
    }
  }
  EXPECT_GT(refused, 5);
}

TEST_F(Checksums, AnEditThroughHdf5IsNoDamageUnlessEditsAreRefused) {
  overwrite_with_hdf5("/transitions/data", {0.5, 0.5, 1, 1});
  EXPECT_THAT(test::described(read_native_model(world, path)), testing::Ne(original));
  test::expect_failure(Fault::bad_input, "/transitions/data: the checksum does not match", [&] {
    const hdf5::Reader file(world, path, hdf5::Edits::refused);
    file.read_whole("/transitions/data", [&](const hdf5::Dataset& dataset) {
      static_cast<void>(dataset.read<double>(0, world.rank() == 0 ? 4 : 0));
    });
  });
}

}  // namespace
}  // namespace valuerank
