//! Asks whether a pinned file is still offered, without downloading it.

use std::cell::Cell;

use abismith_common::{Error, Result};

use super::http::ObjectPresence;
use super::{Fetcher, PARALLEL_DOWNLOADS, Pin, in_parallel};

pub enum Availability {
    Offered,
    /// Every address answered that it has no such file.
    Gone,
    Unknown(Error),
}

impl Fetcher {
    /// The results are in the pins' order.
    pub fn availabilities(&self, pins: &[Pin]) -> Result<Vec<Availability>> {
        let slots: Vec<_> = pins.iter().map(|pin| (pin, std::sync::OnceLock::new())).collect();
        in_parallel(&slots, PARALLEL_DOWNLOADS, |(pin, slot)| {
            slot.get_or_init(|| self.availability(pin));
            Ok(())
        })?;
        Ok(slots.into_iter().filter_map(|(_, slot)| slot.into_inner()).collect())
    }

    fn availability(&self, pin: &Pin) -> Availability {
        let (asked, missing) = (Cell::new(0), Cell::new(0));
        let found = self.first_that_works(&pin.origin, Some(pin.sha256), |address| {
            asked.update(|count| count + 1);
            match self.http.read_if_there(address, &mut |_| Ok(()))? {
                ObjectPresence::Found => Ok(()),
                ObjectPresence::Forbidden(error) => Err(error),
                ObjectPresence::Missing => {
                    missing.update(|count| count + 1);
                    Err(Error::failed(format!("{address} is missing")))
                }
            }
        });
        match found {
            Ok(_) => Availability::Offered,
            Err(_) if asked.get() > 0 && asked == missing => Availability::Gone,
            Err(error) => Availability::Unknown(error),
        }
    }
}
