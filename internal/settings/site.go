package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// SiteFile is where an installation keeps the settings for all its users.
const SiteFile = "etc/covey.conf"

// siteVariable carries a site's setting to ranks, which may not know the installation.
func siteVariable(name string) string { return Variable("site-" + name) }

// ExportSite puts the settings of an installation's file into the environment, for [Load] here
// and in the programs that this one starts. There need be no such file.
func ExportSite(prefix string) error {
	path := filepath.Join(prefix, SiteFile)
	if _, err := os.Stat(path); err != nil || anyoneMayWrite(prefix) {
		return nil //nolint:nilerr // There is no file that this user can see.
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	values, err := parseSite(string(text))
	if err != nil {
		return fmt.Errorf("%s:%w", path, err)
	}
	for name, value := range values {
		err = errors.Join(err, os.Setenv(siteVariable(name), value))
	}
	return err
}

// anyoneMayWrite finds a directory such as /tmp, where another user could leave a file that names a command to run.
func anyoneMayWrite(dir string) bool {
	info, err := os.Stat(dir)
	return err != nil || info.Mode().Perm()&0o002 != 0
}

// parseSite reads lines of NAME = VALUE, where NAME is a setting's flag or variable. Its error
// starts with a line's number.
func parseSite(text string) (map[string]string, error) {
	s, values := Default(), map[string]string{}
	flags := s.Flags()
	for i, line := range strings.Split(strings.TrimPrefix(text, "\uFEFF"), "\n") {
		if line, _, _ = strings.Cut(line, "#"); strings.TrimSpace(line) == "" {
			continue
		}
		written, value, found := strings.Cut(line, "=")
		written, value = strings.TrimSpace(written), strings.Trim(strings.TrimSpace(value), `"'`)
		name := strings.TrimPrefix(strings.TrimLeft(strings.ReplaceAll(strings.ToLower(written), "_", "-"), "-"), "covey-")
		var err error
		switch f := flags.Lookup(name); {
		case !found:
			err = errors.New("write NAME = VALUE, as in network = ofi")
		case f == nil:
			err = errors.New(`there is no such setting; "covey info" lists them`)
		default:
			if err = Explain(f, f.Value.Set(value)); err == nil {
				err = s.Validate()
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%d: %q: %w", i+1, written, err)
		}
		values[name] = value
	}
	return values, nil
}
