"""Plugins as others would write them. The tests install this file under another name."""

import itertools
import time

from novatune_scheduler import BaseExternalFilter, BaseExternalWeigher


class Heat(BaseExternalFilter):
    """In nova-ext-sched's style, with its own constructor and section."""

    def __init__(self, logger, config, monitoring):
        self.logger = logger
        self.monitoring = monitoring
        self.limit = config.getfloat("heat", "limit", fallback=50)
        self.endpoint = config.get("heat", "endpoint", fallback=None)

    def before_filtering(self, filter_obj_list, spec_obj):
        self.values = self.monitoring.query("heat", self.endpoint)
        self.logger.info("heat of %d hosts", len(self.values))

    def filter_one(self, host_state, spec_obj):
        name = host_state.nodename
        return name not in self.values or self.values[name] <= self.limit


class Cool(BaseExternalWeigher):
    def before_weighting(self, weighed_obj_list, weight_properties):
        self.values = self.monitoring.query("heat", self.monitoring.get_endpoint())
        self.names = [weighed.obj.host for weighed in weighed_obj_list]

    def weight_one(self, host_state, weight_properties):
        assert host_state.host in self.names
        return -self.values.pop(host_state.host, 0)


class Used:
    """No base class, and no `before_` hook."""

    def __init__(self, **_):
        pass

    def weight_one(self, host_state, weight_properties):
        return host_state.vcpus_used


class Bounded(BaseExternalWeigher):
    minval, maxval = 100, 200

    def weight_many(self, hosts, spec_obj):
        return [state.vcpus_used for state in hosts]


class Changing(BaseExternalFilter):
    counter = itertools.count()

    def before_filtering(self, filter_obj_list, spec_obj):
        self.monitoring.query(f"vector({next(self.counter)})")


class Greedy(BaseExternalFilter):
    def before_filtering(self, filter_obj_list, spec_obj):
        for number in range(100):
            self.monitoring.query(f"vector({number})")


class Stateful(BaseExternalFilter):
    def before_filtering(self, filter_obj_list, spec_obj):
        self.wanted = spec_obj.vcpus
        time.sleep(0.005)

    def filter_one(self, host_state, spec_obj):
        return host_state.vcpus_used == self.wanted


class RaisesAtStart(BaseExternalFilter):
    def __init__(self, **_):
        raise SystemExit(1)


class RaisesBefore(BaseExternalFilter, BaseExternalWeigher):
    def before_filtering(self, filter_obj_list, spec_obj):
        filter_obj_list.clear()
        raise RuntimeError

    before_weighting = before_filtering

    def filter_one(self, host_state, spec_obj):
        return False


class RaisesPerHost(BaseExternalFilter, BaseExternalWeigher):
    def filter_one(self, host_state, spec_obj):
        raise RuntimeError

    weight_one = filter_one


class ExitsBefore(BaseExternalFilter, BaseExternalWeigher):
    def before_filtering(self, filter_obj_list, spec_obj):
        raise SystemExit(1)

    before_weighting = before_filtering


class ExitsPerHost(BaseExternalFilter, BaseExternalWeigher):
    def filter_one(self, host_state, spec_obj):
        raise SystemExit(1)

    weight_one = filter_one


class ExitsInBatch(BaseExternalFilter, BaseExternalWeigher):
    def filter_many(self, hosts, spec_obj):
        raise SystemExit(1)

    weight_many = filter_many


class Signalled(BaseExternalFilter):
    """As if oslo.service's handler of SIGHUP ran in the middle of a hook."""

    def filter_one(self, host_state, spec_obj):
        raise SignalExit(1)


class SignalExit(SystemExit):
    pass


class TooFew(BaseExternalFilter, BaseExternalWeigher):
    def filter_many(self, hosts, spec_obj):
        return [False]

    weight_many = filter_many


class NotANumber(BaseExternalFilter, BaseExternalWeigher):
    def weight_one(self, host_state, weight_properties):
        return float("nan")


class Text(BaseExternalFilter, BaseExternalWeigher):
    def weight_one(self, host_state, weight_properties):
        return "heavy"
