// Package prices says what a call of a model costs.
package prices

import (
	_ "embed"
	"fmt"
	"regexp"

	"sigs.k8s.io/yaml"
)

// Price is in US dollars for a million tokens, or for a thousand searches. What is nil follows Anthropic's usual terms.
type Price struct {
	Input          *float64 `json:"input"`
	Output         *float64 `json:"output"`
	CacheRead      *float64 `json:"cache_read"`
	CacheWrite     *float64 `json:"cache_write"`
	LongCacheWrite *float64 `json:"long_cache_write"`
	WebSearch      *float64 `json:"web_search"`
}

// Table holds an operator's prices by model. It falls back on the built-in ones, so it may be nil.
type Table map[string]Price

//go:embed prices.yaml
var builtInFile []byte

var builtIn = func() Table {
	table, err := Parse(builtInFile)
	if err != nil {
		panic(err)
	}
	return table
}()

// Parse reads a YAML file of prices.
func Parse(text []byte) (table Table, err error) {
	if err := yaml.UnmarshalStrict(text, &table); err != nil {
		return nil, err
	}
	for model, p := range table {
		for _, amount := range []*float64{p.Input, p.Output, p.CacheRead, p.CacheWrite, p.LongCacheWrite, p.WebSearch} {
			if p.Input == nil || p.Output == nil || amount != nil && *amount < 0 {
				return nil, fmt.Errorf("%s needs an input and an output price, and none below zero", model)
			}
		}
	}
	return table, nil
}

var snapshot = regexp.MustCompile(`([-@]\d{8}|-latest)$`)

// Find returns a model's price. A dated snapshot has that of its model, unless it has its own.
func (t Table) Find(model string) (Price, bool) {
	for _, table := range []Table{t, builtIn} {
		for _, name := range []string{model, snapshot.ReplaceAllString(model, "")} {
			if price, ok := table[name]; ok {
				return price, true
			}
		}
	}
	return Price{}, false
}

// Usage is what one call used. CacheWrite includes LongCacheWrite.
type Usage struct{ Input, Output, CacheRead, CacheWrite, LongCacheWrite, WebSearches int64 }

// Cost returns the price of a call, in US dollars.
func (p Price) Cost(u Usage) float64 {
	at := func(count int64, price *float64, usual float64) float64 {
		if price != nil {
			return float64(count) * *price
		}
		return float64(count) * usual
	}
	input := *p.Input
	tokens := at(u.Input, p.Input, 0) + at(u.Output, p.Output, 0) + at(u.CacheRead, p.CacheRead, input/10) +
		at(max(0, u.CacheWrite-u.LongCacheWrite), p.CacheWrite, input*1.25) + at(u.LongCacheWrite, p.LongCacheWrite, input*2)
	return tokens/1e6 + at(u.WebSearches, p.WebSearch, 10)/1e3
}
