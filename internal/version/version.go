// Package version has Covey's version number, for the command, the C header and pkg-config.
package version

// Number is the major, minor and patch version of the release that this source is, or leads to.
const Number = "0.2.0"
