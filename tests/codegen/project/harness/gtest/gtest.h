// A stand-in for GoogleTest. A failure prints the test's name.
#pragma once

#include <cstdio>
#include <vector>

struct Test {
    const char* name;
    void (*run)();
};
inline std::vector<Test> tests;
inline const char* currentTest;

#define TEST(suite, name) \
    static void suite##name(); \
    static const bool suite##name##Added = (tests.push_back({#suite "." #name, suite##name}), true); \
    static void suite##name()
#define EXPECT_EQ(left, right) ((left) == (right) || std::printf("failed %s\n", currentTest))
#define ASSERT_EQ EXPECT_EQ
