package main

import (
	"fmt"

	"mrtools/internal/cli"
	"mrtools/internal/launch"
)

// launcherOptions has an option for each launcher. They exclude each other.
func launcherOptions(where *launch.Options) (options []cli.Option) {
	for _, row := range launch.Table {
		option := cli.List(&where.Value, "--"+row.Option+" "+row.Value, row.Help)
		addValue := option.Set
		option.Set = func(value string) error {
			if where.Launcher != "" && where.Launcher != row.Option {
				return fmt.Errorf("it cannot be used with --%s", where.Launcher)
			}
			where.Launcher = row.Option
			if row.Value == "" {
				return nil
			}
			return addValue(value)
		}
		options = append(options, option)
	}
	return options
}
